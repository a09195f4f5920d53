- name: Restart the application
  hosts: web
  serial: 1
  tasks:
    - name: Touch the file that the application's server watches
      ansible.builtin.file:
        path: "{{ ansible_facts.env.HOME }}/restart.txt"
        state: touch
        mode: "0644"
