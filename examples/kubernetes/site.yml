- name: Configure the web hosts
  hosts: all
  tasks:
    - name: Write the settings
      ansible.builtin.copy:
        content: |
          peers={{ groups['all'] | join(',') }}
        dest: "{{ ansible_facts.env.HOME }}/app.conf"
        mode: "0644"
