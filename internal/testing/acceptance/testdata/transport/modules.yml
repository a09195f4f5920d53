- name: Modules
  hosts: a
  gather_facts: false
  # A module that is killed leaves its files behind.
  environment: {TMPDIR: "{{ lab_dir }}"}
  tasks:
    - name: Facts
      ansible.builtin.setup: {gather_subset: min, filter: [ansible_python, ansible_user_*, ansible_distribution*, ansible_hostname]}
    - name: The environment
      ansible.builtin.shell: env | grep -vE '^(SSH_(TTY|CLIENT|CONNECTION)|SHLVL|_)=' | sort
    - name: Task environment
      ansible.builtin.shell: 'printf "%s|" "$PROBE" "$EMPTY"'
      environment: {PROBE: "{{ item }}", EMPTY: ""}
      loop: ["it's \"$(odd)\" `text` \\ é\nin two lines", plain]
    - name: A failing command
      ansible.builtin.shell: echo failing >>{{ work }}/journal; echo out; echo err >&2; exit 3
      ignore_errors: true
    - name: Much output
      ansible.builtin.command: seq 50000
    - name: From library
      probe:
    - name: Disturb the process
      probe: {do: disturb}
    - name: Find it undisturbed
      probe:
    - name: Odd ways to end
      probe: {do: "{{ item }}"}
      loop: [linger, chatter, respawn]
    - name: Crash
      probe: {do: "{{ item }}"}
      loop: [raise, exit, kill, return]
      ignore_errors: true
    - name: With pipelining
      probe:
      vars: {ansible_pipelining: true}
    - name: Without a terminal
      probe:
      vars: {ansible_ssh_use_tty: false}
    - name: From a collection
      lab.demo.shout: {word: hello}
    - name: Not Python
      in_shell: {word: hello}
    - name: An unknown payload
      unwrapped: {word: hello}
    - name: A wrapper with more to do
      ansible.builtin.shell: ulimit -n
      vars: {ansible_python_module_rlimit_nofile: 500}
    - name: Raw
      ansible.builtin.raw: echo raw >>{{ work }}/journal; echo out; echo err >&2
    - name: Script
      ansible.builtin.script: hello.sh world
    - name: Async
      ansible.builtin.shell: echo async >>{{ work }}/journal; echo done
      async: 60
      poll: 1
    - name: Time out
      ansible.builtin.shell: echo timeout >>{{ work }}/journal; sleep 60
      timeout: 4
      ignore_errors: true

    - name: Start a daemon, and a process that the hang-up ends
      ansible.builtin.shell: |
        nohup sh -c 'until [ -e go ]; do sleep 0.1; done; touch daemon-lived' >/dev/null 2>&1 &
        sh -c 'until [ -e go ]; do sleep 0.1; done; touch job-lived' >/dev/null 2>&1 &
      args: {chdir: "{{ work }}"}
    - name: Let them go on
      ansible.builtin.shell: touch go; until [ -e daemon-lived ]; do sleep 0.1; done; sleep 0.3
      args: {chdir: "{{ work }}"}
      timeout: 60

    - name: A missing interpreter
      ansible.builtin.ping:
      vars: {ansible_python_interpreter: "{{ lab_dir }}/nowhere/python"}
      ignore_errors: true
    - name: Make another interpreter
      ansible.builtin.command: "{{ ansible_facts.python.executable }} -m venv --without-pip {{ lab_dir }}/venv"
    - name: Use it
      vars:
        ansible_python_interpreter: "{{ lab_dir }}/venv/bin/python"
        packages: "{{ lab_dir }}/venv/lib/python{{ ansible_facts.python.version_info[:2] | join('.') }}/site-packages"
      block:
        - name: Miss a package
          probe:
        - name: Install it
          ansible.builtin.shell: |
            mkdir {{ lab_dir }}/extra
            echo 'VERSION = 1' >{{ lab_dir }}/extra/lab_package.py
            echo {{ lab_dir }}/extra >{{ packages }}/lab.pth
        - name: Import it
          probe:
        - name: Upgrade it
          ansible.builtin.shell: echo 'VERSION = 200' >{{ lab_dir }}/extra/lab_package.py
        - name: Import the upgrade
          probe:
