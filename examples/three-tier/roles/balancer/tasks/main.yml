- name: Create the configuration's directory
  ansible.builtin.file:
    path: "{{ host_dir }}"
    state: directory
    mode: "0755"

- name: List the web hosts
  ansible.builtin.template:
    src: haproxy.cfg.j2
    dest: "{{ host_dir }}/haproxy.cfg"
    mode: "0644"

- name: Give Terraform the list
  ansible.builtin.set_stats:
    data:
      backends: "{{ groups['web'] | default([]) }}"
