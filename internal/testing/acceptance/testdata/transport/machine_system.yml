- name: Packages, users and services
  hosts: a
  become: true
  gather_facts: false
  tasks:
    - name: Facts
      ansible.builtin.setup: {gather_subset: min, filter: [ansible_distribution*, ansible_*_mgr, ansible_user_*]}
    - name: Directories of a package
      ansible.builtin.file: {path: "/srv/clock/{{ item }}", state: directory, mode: "0755"}
      loop: [DEBIAN, etc/init.d]
    - name: Files of the package
      ansible.builtin.copy: {dest: "/srv/clock/{{ item.key }}", content: "{{ item.value }}", mode: "0755"}
      with_dict:
        DEBIAN/control: |
          Package: clock
          Version: 1
          Architecture: all
          Maintainer: root
          Description: A service that waits
        DEBIAN/postinst: |
          #!/bin/sh
          useradd --system clock
        etc/init.d/clock: |
          #!/bin/sh
          set -- "$1" --pidfile /run/clock.pid --exec /usr/bin/sleep
          case $1 in
            start) shift; start-stop-daemon --start --background --make-pidfile --chuid clock "$@" -- 600 ;;
            stop) shift; start-stop-daemon --stop --retry 5 --remove-pidfile "$@" ;;
            restart) "$0" stop; "$0" start ;;
            status) shift; start-stop-daemon --status "$@" ;;
          esac
    - name: Build it
      ansible.builtin.command: dpkg-deb --build /srv/clock /srv/clock.deb
    - name: Install it
      ansible.builtin.apt: {deb: /srv/clock.deb}
      loop: [changes, does not]
    - name: Start its service
      ansible.builtin.service: {name: clock, state: started}
      loop: [changes, does not]
      notify: Restart it
    - ansible.builtin.meta: flush_handlers
    - name: The service runs as the package's user
      ansible.builtin.command: pgrep --count --uid clock sleep

    - name: Add a user
      ansible.builtin.user: {name: app, groups: [clock], shell: /bin/bash}
    - name: Work as that user
      ansible.builtin.copy: {content: "mine\n", dest: /home/app/file}
      become_user: app
    - name: Be that user
      ansible.builtin.shell: id; echo ~
      become_user: app
    - name: Move that user's home
      ansible.builtin.user: {name: app, home: /srv/app, move_home: true}
    - name: Be that user again
      ansible.builtin.shell: echo ~; cat ~/file
      become_user: app
    - name: Remove that user, through another login
      ansible.builtin.user: {name: app, state: absent}
      remote_user: root

    - name: Restart sshd
      ansible.builtin.service: {name: ssh, state: restarted}
    - name: Reboot
      ansible.builtin.reboot: {post_reboot_delay: 2}
    - name: The service is down
      ansible.builtin.command: pgrep --count --uid clock sleep
      ignore_errors: true
    - name: Remove the package
      ansible.builtin.apt: {name: clock, state: absent, purge: true}
  handlers:
    - name: Restart it
      ansible.builtin.service: {name: clock, state: restarted}
