- name: Configure the web hosts
  hosts: all
  tasks:
    - name: Write the settings
      ansible.builtin.template:
        src: app.conf.j2
        dest: "{{ ansible_facts.env.HOME }}/app.conf"
        mode: "0644"

    - name: Keep a copy beside the playbook
      ansible.builtin.fetch:
        src: "{{ ansible_facts.env.HOME }}/app.conf"
        dest: fetched/{{ inventory_hostname }}.conf
        flat: true
