# The test stops the worker when a file named freeze appears, and then removes the file.
- name: A session that goes silent without closing
  hosts: a
  gather_facts: false
  vars: {ansible_ssh_timeout: 5}
  tasks:
    - name: Before
      ansible.builtin.shell: echo before >>{{ work }}/journal
    - name: Freeze it between two tasks
      ansible.builtin.shell: echo now >{{ lab_dir }}/freeze; while [ -e {{ lab_dir }}/freeze ]; do sleep 0.05; done; sleep 2
      delegate_to: b
    - name: After
      ansible.builtin.shell: echo after >>{{ work }}/journal
