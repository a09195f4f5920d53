- name: Web
  hosts: web
  tasks:
    - name: Write the settings
      ansible.builtin.copy:
        content: "port={{ http_port }}\n"
        dest: "{{ ansible_facts.env.HOME }}/app.conf"
        mode: "0600"
