- name: Create the data directory
  ansible.builtin.file:
    path: "{{ host_dir }}"
    state: directory
    mode: "0700"

- name: Make the join token, once
  ansible.builtin.copy:
    content: "{{ lookup('ansible.builtin.password', '/dev/null', chars=['ascii_letters', 'digits'], length=32) }}"
    dest: "{{ host_dir }}/join_token"
    force: false
    mode: "0600"
  no_log: true

- name: Read the join token
  ansible.builtin.slurp:
    src: "{{ host_dir }}/join_token"
  register: database_token
  no_log: true

# Under no_log, a value goes to sensitive_outputs.
- name: Give Terraform the join token
  ansible.builtin.set_stats:
    data:
      join_token: "{{ database_token.content | b64decode }}"
  no_log: true

- name: Give Terraform the endpoint
  ansible.builtin.set_stats:
    data:
      endpoint: "{{ ansible_host }}:{{ database_port }}"
