- name: Install HAProxy
  ansible.builtin.apt:
    name: haproxy
    install_recommends: false
    update_cache: "{{ not ansible_check_mode }}"
    policy_rc_d: 101  # It starts only once it is configured.

- name: List the web hosts
  ansible.builtin.template:
    src: haproxy.cfg.j2
    dest: /etc/haproxy/haproxy.cfg
    mode: "0644"
    validate: /usr/sbin/haproxy -c -f %s
  notify: Reload HAProxy

- name: Start HAProxy
  ansible.builtin.service:
    name: haproxy
    state: started
    enabled: true
