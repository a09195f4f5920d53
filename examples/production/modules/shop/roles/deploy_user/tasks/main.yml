- name: Make the user
  ansible.builtin.user:
    name: "{{ deploy_user }}"
    shell: /bin/bash
    password: "*"

- name: Make the directory for its keys
  ansible.builtin.file:
    path: /home/{{ deploy_user }}/.ssh
    state: directory
    owner: "{{ deploy_user }}"
    mode: "0700"

- name: Authorize its keys, and no others
  ansible.builtin.copy:
    content: |
      {% for key in deploy_keys %}
      {{ key | trim }}
      {% endfor %}
    dest: /home/{{ deploy_user }}/.ssh/authorized_keys
    owner: "{{ deploy_user }}"
    mode: "0600"

- name: Let it use sudo
  ansible.builtin.copy:
    content: "{{ deploy_user }} ALL=(ALL:ALL) NOPASSWD: ALL\n"
    dest: /etc/sudoers.d/{{ deploy_user }}
    mode: "0440"
    validate: /usr/sbin/visudo -cf %s
