- name: A module sees what an earlier task has changed
  hosts: a
  gather_facts: false
  tasks:
    - name: Include files from outside /etc
      ansible.builtin.shell: |
        touch /opt/sudoers /opt/pam_env /opt/shell
        echo '@include /opt/sudoers' >>/etc/sudoers
        echo 'session required pam_env.so envfile=/opt/pam_env' >>/etc/pam.d/sudo
        sed -i '1i . /opt/shell' /home/deploy/.bashrc
      become: true
    - ansible.builtin.include_tasks: machine_change.yml
      loop:
        - name: a file that PAM includes
          change: echo 'session optional pam_umask.so umask=027' >>/etc/pam.d/common-session-noninteractive
          expression: oct(os.umask(0))
          value: "0o27"
        - name: a file that a PAM module reads
          change: echo FROM_PAM=set >/opt/pam_env
          expression: os.environ["FROM_PAM"]
          value: set
        - name: a file that sudoers includes
          change: echo 'Defaults rlimit_nofile=777' >/opt/sudoers
          expression: resource.getrlimit(resource.RLIMIT_NOFILE)
          value: (777, 777)
        - name: a file that the login shell includes
          become: false
          change: echo export FROM_SHELL=set >/opt/shell
          expression: os.environ["FROM_SHELL"]
          value: set
        - name: a line that leaves that file
          become: false
          change: ": >/opt/shell"
          expression: os.environ["FROM_SHELL"]
          value: KeyError
        - name: the time zone
          change: ln -sf /usr/share/zoneinfo/Asia/Tokyo /etc/localtime
          expression: time.tzname[0]
          value: JST
        - name: the configuration of a loaded library
          become: false
          change: >-
            printf 'openssl_conf=a\n[a]\nproviders=b\n[b]\ndefault=c\nlegacy=c\n[c]\nactivate=1\n' >/etc/ssl/openssl.cnf
          expression: hashlib.new("md4").name
          value: md4
