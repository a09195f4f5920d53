- name: Make the lasting login user
  hosts: a
  gather_facts: false
  become: true
  vars: {ansible_ssh_args: -o ControlMaster=auto -o ControlPersist=4s}
  tasks:
    - name: Add it
      ansible.builtin.shell: |
        useradd --create-home --password '*' ops
        cp -r /home/deploy/.ssh /home/ops/ && chown -R ops /home/ops
        echo 'ops ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops

- name: Remove the first one
  hosts: a
  gather_facts: false
  become: true
  remote_user: ops
  vars: {ansible_ssh_args: -o ControlMaster=no, ansible_pipelining: true}
  tasks:
    - name: Wait for less than twice ControlPersist
      ansible.builtin.command: sleep 5.5
    - name: Remove it
      ansible.builtin.user: {name: deploy, state: absent}
    # Without ControlPersist, each command logs in anew.
    - name: Join a group
      ansible.builtin.user: {name: ops, groups: [adm]}
    - name: Have it at once
      ansible.builtin.shell: id -Gn | grep adm
      become: false
