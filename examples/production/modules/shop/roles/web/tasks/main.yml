- name: Install nginx
  ansible.builtin.apt:
    name: nginx
    install_recommends: false
    update_cache: "{{ not ansible_check_mode }}"
    policy_rc_d: 101  # It starts only once it is configured.

- name: Find out whether the release is new here
  ansible.builtin.template:
    src: index.html.j2
    dest: /var/www/html/index.html
    mode: "0644"
  check_mode: true
  register: web_release

- name: Drain the host for an upgrade
  ansible.builtin.import_tasks: drain.yml
  when:
    - web_release is changed
    - terraform_run.event == 'update'
    - inventory_hostname not in terraform_run.added_hosts

- name: Install the release
  ansible.builtin.template:
    src: index.html.j2
    dest: /var/www/html/index.html
    mode: "0644"

- name: Give it the database's address and password
  ansible.builtin.template:
    src: shop.env.j2
    dest: /etc/shop.env
    mode: "0600"

- name: Configure nginx
  ansible.builtin.template:
    src: site.conf.j2
    dest: /etc/nginx/sites-available/default
    mode: "0644"
  notify: Reload nginx

- name: Start nginx
  ansible.builtin.service:
    name: nginx
    state: started
    enabled: true

- name: Reload now, before the health check
  ansible.builtin.meta: flush_handlers

- name: Check that it serves the release
  ansible.builtin.uri:
    url: http://{{ ansible_host }}:{{ web_port }}/
    return_content: true
    use_proxy: false
  register: web_page
  until: web_page.status == 200 and release in web_page.content
  retries: 5
  delay: 1
  when: not ansible_check_mode

- name: Ask the balancer for traffic
  ansible.builtin.copy:
    content: "ready\n"
    dest: /var/www/html/ready
    mode: "0644"

- name: Wait until the balancer no longer counts it as down
  ansible.builtin.uri:
    url: http://{{ balancer_address }}:8404/;csv
    return_content: true
    use_proxy: false
    status_code: [200, -1]  # The first rollout comes before the balancer.
  register: web_status
  until: web_status.content | default('') is not search(',' ~ ansible_host | regex_escape ~ ',.*,DOWN')
  retries: 30
  delay: 1
  when: not ansible_check_mode
