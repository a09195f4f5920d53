- name: Ask the balancer for no more traffic
  ansible.builtin.file:
    path: /var/www/html/ready
    state: absent

- name: Wait until it sends none
  ansible.builtin.uri:
    url: http://{{ balancer_address }}:8404/;csv
    return_content: true
    use_proxy: false
  register: web_status
  until: web_status.status == 200 and web_status.content is not search(',' ~ ansible_host | regex_escape ~ ',.*,UP')
  retries: 30
  delay: 1
