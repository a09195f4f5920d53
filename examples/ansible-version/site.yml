- name: Web
  hosts: web
  tasks:
    - name: Write the greeting
      ansible.builtin.copy:
        content: "Configured by ansible-core {{ ansible_version.full }}.\n"
        dest: "{{ ansible_facts.env.HOME }}/motd"
        mode: "0644"
