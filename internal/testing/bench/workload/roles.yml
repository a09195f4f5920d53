- hosts: web
  vars: {root: "{{ bench_dir }}/{{ inventory_hostname }}"}
  roles: [web]
- hosts: db
  vars: {root: "{{ bench_dir }}/{{ inventory_hostname }}"}
  roles: [db]
- hosts: cache
  vars: {root: "{{ bench_dir }}/{{ inventory_hostname }}"}
  roles: [cache]
