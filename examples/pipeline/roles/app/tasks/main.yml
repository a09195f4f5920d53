- name: Write the settings
  ansible.builtin.template:
    src: app.conf.j2
    dest: "{{ ansible_facts.env.HOME }}/app.conf"
    mode: "0644"
