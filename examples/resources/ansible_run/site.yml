- name: Web
  hosts: web
  tasks:
    - name: Write the settings
      ansible.builtin.copy:
        content: "port={{ http_port }} features={{ features | join(',') }}\n"
        dest: "{{ ansible_facts.env.HOME }}/app.conf"
        mode: "0600"

    - name: Give Terraform the URL
      ansible.builtin.set_stats:
        per_host: true
        data:
          url: "http://{{ ansible_host }}:{{ http_port }}"
