- hosts: web
  gather_facts: false
  roles: [web]
  tasks:
    - debug: {msg: "{{ [lookup('file', 'motd'), query('fileglob', 'conf.d/*') | length] }}"}
    - set_stats: {data: {version: "{{ version }}", secret: "{{ password }}"}}
    - set_stats: {data: {ports: "{{ ports }}"}, per_host: true}
