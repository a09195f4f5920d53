- name: Take a web host out of service
  hosts: web
  gather_facts: false
  tasks:
    - name: Drain it
      ansible.builtin.import_role:
        name: web
        tasks_from: drain

    - name: Stop nginx
      ansible.builtin.service:
        name: nginx
        state: stopped
        enabled: false
