- name: With log_input, sudo records its standard input
  hosts: a
  gather_facts: false
  become: true
  tasks:
    - ansible.builtin.shell: echo 'Defaults log_input, !compress_io' >/etc/sudoers.d/io
    - ansible.builtin.lineinfile: {path: /root/db, line: "hunter{{ 11 * 2 }}", create: true}
      no_log: true
    - ansible.builtin.lineinfile: {path: /tmp/db, line: "hunter{{ 11 * 2 }}", create: true}
      become_user: nobody
      no_log: true
    - ansible.builtin.shell: test -d /var/log/sudo-io && ! grep -rlE 'hunt[e]r22' /var/log && ! ls -d /tmp/ansible_socket_*
