- name: Web
  hosts: web
  roles: [app]
