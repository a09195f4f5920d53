- name: Files
  hosts: a
  gather_facts: false
  tasks:
    - name: Template
      ansible.builtin.template: {src: name.j2, dest: "{{ work }}/name", mode: "0640"}
      vars: {edition: first}
    - name: Check and diff
      ansible.builtin.template: {src: name.j2, dest: "{{ work }}/name"}
      vars: {edition: second}
      check_mode: true
      diff: true
    - name: Edit, with a diff
      ansible.builtin.lineinfile: {path: "{{ work }}/name", line: "é = 1"}
      diff: true
    - name: Copy
      ansible.builtin.copy: {src: "{{ sources }}/{{ item }}", dest: "{{ work }}/a copy of {{ item }}"}
      loop: [empty, binary, large, binary]
    - name: Copy to nowhere
      ansible.builtin.copy: {content: text, dest: "{{ work }}/missing/file"}
      ignore_errors: true
    - name: Fetch
      ansible.builtin.fetch: {src: "{{ work }}/{{ item }}", dest: "{{ work }}/fetched/", flat: true}
      loop: [name, a copy of empty, a copy of large, missing]
      ignore_errors: true
    - name: Remove Ansible's own directory
      ansible.builtin.raw: rm -r {{ ansible_remote_tmp }}
    - name: Carry on without it
      ansible.builtin.copy: {content: text, dest: "{{ work }}/after"}
    - name: An unusable temporary directory
      ansible.builtin.ping:
      vars: {ansible_remote_tmp: /dev/null/tmp}
      ignore_unreachable: true

- name: What the forks share stays each host's own
  hosts: all
  gather_facts: false
  # One at a time, so that each fork finds what the last one left.
  serial: 1
  tasks:
    - name: Set a fact
      ansible.builtin.setup: {gather_subset: "!all,!min,env", filter: ansible_env}
      no_log: true
    - name: Use it
      ansible.builtin.debug: {msg: "{{ ansible_facts.env.LAB_HOST | regex_replace('(.)', '\\1\\1') }} {{ ansible_facts.env.WORD | default }}"}
    - name: Change it
      ansible.builtin.setup: {gather_subset: "!all,!min,env", filter: ansible_env}
      environment: {WORD: new}
      no_log: true
    - name: Use it again
      ansible.builtin.debug: {msg: "{{ ansible_facts.env.WORD }}"}
    - name: Wait for the main process
      ansible.builtin.pause: {seconds: 1}
      no_log: true

- name: Hosts at their own pace
  hosts: all
  gather_facts: false
  strategy: free
  tasks:
    - name: Each its own
      ansible.builtin.shell: echo "free $LAB_HOST" | tee -a {{ work }}/journal
    # Neither ends until both run.
    - name: Both on one host at once
      ansible.builtin.shell: |
        cd $LAB_DIR/work; echo $LAB_HOST; touch met-{{ inventory_hostname }}
        until [ -e met-a ] && [ -e met-b ]; do sleep 0.1; done
      delegate_to: b
      timeout: 60
