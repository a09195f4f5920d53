- name: Create the application's directory
  ansible.builtin.file:
    path: "{{ host_dir }}"
    state: directory
    mode: "0755"

- name: Configure the application
  ansible.builtin.template:
    src: app.env.j2
    dest: "{{ host_dir }}/app.env"
    mode: "0600"
