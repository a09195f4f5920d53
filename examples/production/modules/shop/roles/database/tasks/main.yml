- name: Install Redis
  ansible.builtin.apt:
    name: redis-server
    install_recommends: false
    update_cache: "{{ not ansible_check_mode }}"
    policy_rc_d: 101  # It starts only once it is configured.

- name: Look for data
  ansible.builtin.stat:
    path: /var/lib/redis/dump.rdb
  register: database_dump

- name: Keep a copy of the data from before an upgrade
  ansible.builtin.copy:
    src: /var/lib/redis/dump.rdb
    dest: /var/backups/shop-before-{{ release }}.rdb
    remote_src: true
    force: false
    mode: "0600"
  when: terraform_run.event == 'update' and database_dump.stat.exists

- name: Configure Redis
  ansible.builtin.template:
    src: redis.conf.j2
    dest: /etc/redis/redis.conf
    owner: redis
    mode: "0600"
  notify: Restart Redis

- name: Start Redis
  ansible.builtin.service:
    name: redis-server
    state: started
    enabled: true

- name: Make the directory for the token
  ansible.builtin.file:
    path: /etc/shop
    state: directory
    mode: "0700"

- name: Make the token
  ansible.builtin.shell:
    cmd: od -An -N16 -tx1 /dev/urandom | tr -d ' \n' > /etc/shop/api_token
    creates: /etc/shop/api_token
