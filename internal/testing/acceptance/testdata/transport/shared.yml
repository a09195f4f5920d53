# Each task would give another result if its hosts saw anything of one another.
- hosts: all
  gather_facts: false
  vars:
    names: {list: []}
    members: !!set {}
    other: "{{ 'b' if inventory_hostname == 'a' else 'a' }}"
    # Returns once both hosts have run it, so it fails if one has to wait for the other's turn to end.
    meet: >-
      touch {{ lab_dir }}/{{ place }};
      timeout 60 sh -c 'until [ -e {{ hostvars[other].lab_dir }}/{{ place }} ]; do sleep 0.05; done'
  tasks:
    - name: Note the process that works for the host
      ansible.builtin.copy:
        content: "{{ lookup('file', '/proc/self/stat').split()[0] }}"
        dest: "{{ lab_dir }}/fork"
      no_log: true

    - name: Change a variable in place
      ansible.builtin.debug:
        msg: "{% set found = names.list %}{% set _ = found.append(inventory_hostname) %}{{ found }}"

    - name: Change a set in place
      ansible.builtin.debug:
        msg: "{% set _ = members.add(inventory_hostname) %}{{ 'a' in members and 'b' in members }}"

    - environment: {OUTER: "{{ inventory_hostname }}"}
      ignore_errors: "{{ inventory_hostname == 'a' }}"
      block:
        - name: Fail on one host
          ansible.builtin.shell: echo $OUTER; test $OUTER = b
        - ansible.builtin.include_tasks:
            file: shared_included.yml
            apply: {environment: {INNER: "in {{ inventory_hostname }}"}}
          vars: {given: "to {{ inventory_hostname }}"}

    - name: Loop with the host's own controls
      ansible.builtin.command: echo {{ item }} {{ index }}
      loop: ["{{ inventory_hostname }}", "{{ other }}"]
      loop_control:
        index_var: index
        extended: "{{ inventory_hostname == 'a' }}"
      register: looped

    - name: Read a host that has already finished the task
      ansible.builtin.debug:
        msg: "{{ hostvars.a.ansible_port is defined }} {{ hostvars.a.group_names }} {{ looped.results[0].stdout }}"

    - name: Use a filter with state
      ansible.builtin.command: echo {{ 0 | count_calls if item else 'not yet' }}
      loop: [false, true, true]

    - name: Use a filter with state that has the name of one of Ansible's
      ansible.builtin.debug: {msg: "{{ 0 | rekey_on_member }}"}

    - name: Use a lookup with state
      ansible.builtin.debug: {msg: "{{ lookup('count') }}"}

    - name: Run an item only once, though the next one needs a process of its own
      ansible.builtin.shell: echo {{ lookup('pipe', 'echo second') if item else 'first' }} >> {{ lab_dir }}/work/journal
      loop: [false, true]

    - name: Meet in a module
      ansible.builtin.shell: "{{ meet }}"
      vars: {place: module}

    - name: Meet in a lookup
      ansible.builtin.debug: {msg: "{{ lookup('pipe', meet) }}"}
      vars: {place: lookup}

    - name: Meet over plain ssh
      ansible.builtin.shell: "{{ meet }}"
      vars: {place: ssh, ansible_python_module_rlimit_nofile: 1000}
