- name: Other ways to become
  hosts: a
  gather_facts: false
  vars: {ansible_shell_allow_world_readable_temp: true}
  tasks:
    - name: With a password
      ansible.builtin.shell: id; echo password {{ item }} >>{{ work }}/journal
      loop: [1, 2]
      become: true
      vars: {ansible_remote_tmp: "{{ lab_dir }}/sudoer-tmp", ansible_user: lab-sudoer, ansible_become_password: "{{ password }}"}
    - name: With a wrong password
      ansible.builtin.command: id
      become: true
      vars: {ansible_remote_tmp: "{{ lab_dir }}/sudoer-tmp", ansible_user: lab-sudoer, ansible_become_password: wrong}
      ignore_errors: true
    - name: With no password
      ansible.builtin.command: id
      become: true
      vars: {ansible_remote_tmp: "{{ lab_dir }}/sudoer-tmp", ansible_user: lab-sudoer}
      ignore_errors: true
    - name: With su
      ansible.builtin.shell: id; echo su >>{{ work }}/journal
      become: true
      become_method: su
      vars: {ansible_become_password: "{{ password }}"}

    - name: As an unprivileged user
      become: true
      become_user: lab-guest
      block:
        - name: Copy
          ansible.builtin.copy: {content: text, dest: "{{ work }}/by-guest"}
        - name: List that user's processes
          ansible.builtin.shell: |
            id; pid=$$
            while [ -O /proc/$pid ]; do echo $pid; pid=$(cut -d' ' -f4 /proc/$pid/stat); done >{{ lab_dir }}/pids
    - name: None is left to stop usermod
      ansible.builtin.shell: test -s pids && for pid in $(cat pids); do test ! -e /proc/$pid || exit; done
      args: {chdir: "{{ lab_dir }}"}

    - name: Add a group
      ansible.builtin.shell: echo lab-new:x:61100:lab-admin,root >>{{ accounts }}/group
      become: true
    - name: Sudo has it at once
      ansible.builtin.command: id -Gn
      become: true
    - name: The login does not
      ansible.builtin.command: id -Gn
    - name: Log in again
      ansible.builtin.meta: reset_connection
    - name: Now it does
      ansible.builtin.command: id -Gn

    - name: Make sudo require a terminal
      ansible.builtin.shell: echo 'Defaults requiretty' >>{{ accounts }}/sudoers
      become: true
    - name: Withdraw sudo
      ansible.builtin.shell: echo withdrawn >>{{ work }}/journal; echo 'lab-admin ALL=(ALL:ALL) ALL' >>{{ accounts }}/sudoers
      become: true
    - name: It is withdrawn
      ansible.builtin.command: id
      become: true
      ignore_errors: true
