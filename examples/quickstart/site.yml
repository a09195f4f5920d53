- name: Database
  hosts: databases
  gather_facts: false
  tasks:
    - name: Create the data directory
      ansible.builtin.file:
        path: "{{ host_dir }}/data"
        state: directory
        mode: "0700"

    - name: Let the web hosts connect
      ansible.builtin.template:
        src: pg_hba.conf.j2
        dest: "{{ host_dir }}/data/pg_hba.conf"
        mode: "0600"

    - name: Give Terraform the URL
      ansible.builtin.set_stats:
        data:
          database_url: "postgres://{{ ansible_host }}/{{ database }}"

- name: Web
  hosts: web
  gather_facts: false
  roles:
    - web
