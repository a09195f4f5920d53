# The test restarts a host that has a file named restart, and then removes the file.
- name: A host that restarts
  hosts: a
  gather_facts: false
  # A module that is killed leaves its files behind.
  environment: {TMPDIR: "{{ lab_dir }}"}
  tasks:
    - name: Before
      ansible.builtin.shell: echo before >>{{ work }}/journal
    - name: Restart between two tasks
      ansible.builtin.shell: echo now >{{ lab_dir }}/restart; while [ -e {{ lab_dir }}/restart ]; do sleep 0.05; done
      delegate_to: b
    - name: Between
      ansible.builtin.shell: echo between >>{{ work }}/journal
    - name: Restart during a task
      ansible.builtin.shell: echo during >>{{ work }}/journal; echo now >{{ lab_dir }}/restart; sleep 60
      ignore_unreachable: true
    - name: Wait
      ansible.builtin.wait_for_connection: {timeout: 60}
    - name: After
      ansible.builtin.shell: echo after >>{{ work }}/journal
