- name: Make the deploy user, and lock root out
  hosts: all
  gather_facts: false
  roles:
    - deploy_user
  tasks:
    # This comes last, so that a host on which anything else has failed can still be tried again.
    - name: Refuse logins as root
      ansible.builtin.copy:
        content: "PermitRootLogin no\n"
        dest: /etc/ssh/sshd_config.d/00-no-root.conf
        mode: "0644"

    - name: Reload sshd
      ansible.builtin.service:
        name: ssh
        state: reloaded
