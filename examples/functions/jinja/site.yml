- name: Web
  hosts: web
  tasks:
    - name: Write the settings
      ansible.builtin.copy:
        content: "{{ server_name }} {{ log_format }}\n"
        dest: "{{ ansible_facts.env.HOME }}/app.conf"
        mode: "0600"
