- name: Database
  hosts: db
  gather_facts: false
  roles: [database]
