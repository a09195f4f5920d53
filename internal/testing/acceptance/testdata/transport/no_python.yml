- name: A host without Python
  hosts: a
  gather_facts: false
  vars: {ansible_ssh_transfer_method: piped}
  tasks:
    - name: Raw
      ansible.builtin.raw: echo raw >>{{ work }}/journal
    - name: Script
      ansible.builtin.script: hello.sh world
    - name: Not Python
      in_shell: {word: hello}
    - name: Python
      ansible.builtin.ping:
      vars: {ansible_python_interpreter: /usr/bin/python3}
      ignore_errors: true
