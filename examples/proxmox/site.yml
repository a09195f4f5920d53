- name: Web
  hosts: web
  tasks:
    - name: Install nginx
      ansible.builtin.apt:
        name: nginx
        update_cache: true
        cache_valid_time: 3600

    - name: Start nginx
      ansible.builtin.service:
        name: nginx
        state: started
        enabled: true
