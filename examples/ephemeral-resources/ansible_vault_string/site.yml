- name: Web
  hosts: web
  tasks:
    - name: Write the settings
      ansible.builtin.copy:
        content: "password={{ db_password }}\n"
        dest: "{{ ansible_facts.env.HOME }}/app.conf"
        mode: "0600"
