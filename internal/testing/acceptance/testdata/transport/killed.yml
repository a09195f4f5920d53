# The test kills the worker when a file named kill appears, and then removes the file.
- name: A worker that is killed
  hosts: a
  gather_facts: false
  # A module that is killed leaves its files behind.
  environment: {TMPDIR: "{{ lab_dir }}"}
  tasks:
    - name: Start the worker
      ansible.builtin.ping:
    - name: Kill it between two tasks
      ansible.builtin.shell: echo now >{{ lab_dir }}/kill; while [ -e {{ lab_dir }}/kill ]; do sleep 0.05; done
      delegate_to: b
    - name: Between
      ansible.builtin.shell: echo between >>{{ work }}/journal
    - name: Kill it during a task
      ansible.builtin.shell: echo during >>{{ work }}/journal; echo now >{{ lab_dir }}/kill; sleep 600
      ignore_unreachable: true
      vars: {ansible_ssh_retries: 3}
    - name: After
      ansible.builtin.shell: echo after >>{{ work }}/journal
