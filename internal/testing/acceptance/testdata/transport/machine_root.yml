- name: For root, sshd sets the groups and PAM's credentials anew in each session
  hosts: a
  gather_facts: false
  tasks:
    - ansible.builtin.shell: |
        touch /opt/pam_env
        sed -i -e '1i auth required pam_env.so' -e '1i auth required pam_env.so envfile=/opt/pam_env' /etc/pam.d/sshd
    - ansible.builtin.meta: reset_connection
    - ansible.builtin.ping:
    - ansible.builtin.shell: "{{ item }}"
      loop:
        - echo PROXY=yes >>/etc/environment
        - test "$PROXY" = yes
        - echo NAMED=yes >>/opt/pam_env
        - test "$NAMED" = yes
        - groupadd late && usermod -aG late root
        - id -nG | grep -q late
