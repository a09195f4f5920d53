- name: Web
  hosts: production
  tasks:
    - name: Write the settings
      ansible.builtin.copy:
        content: "ntp={{ ntp_servers | join(',') }}\n"
        dest: "{{ ansible_facts.env.HOME }}/app.conf"
        mode: "0600"
