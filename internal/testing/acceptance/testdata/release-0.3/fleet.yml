- hosts: web
  gather_facts: false
  roles: [web]

- hosts: db
  gather_facts: false
  tasks:
    - debug: {msg: "{{ lookup('first_found', ['db.local.conf', 'db.conf'], errors='ignore') | basename }}"}
    - copy: {content: "made by the run\n", dest: "{{ playbook_dir }}/product", mode: "0644"}
      delegate_to: localhost
    - set_stats: {data: {product: "{{ lookup('file', 'product') }}"}}
