- name: Processes
  hosts: a
  gather_facts: false
  vars:
    ways: [{become: false, pipelining: false}, {become: true, pipelining: false}, {become: true, pipelining: true}]
  tasks:
    - name: Start each part of the worker
      ansible.builtin.ping:
      become: "{{ item }}"
      loop: [false, true]
    # With pipelining the module's own command line has no path in it.
    - name: Ordinary words match nothing
      ansible.builtin.command: pgrep -af 'agent|server|worker|dispatch|terraform|ansible|import|exec|password|stdin|python3 [^-]'
      vars: {ansible_pipelining: true}
      register: found
      failed_when: found.rc != 1

    - name: Leave a job
      ansible.builtin.shell: sleep 10{{ index }} >/dev/null 2>&1 &
      become: "{{ item.become }}"
      vars: {ansible_pipelining: "{{ item.pipelining }}"}
      loop: "{{ ways }}"
      loop_control: {index_var: index}
    - name: Time out
      ansible.builtin.command: sleep 20{{ index }}
      become: "{{ item.become }}"
      vars: {ansible_pipelining: "{{ item.pipelining }}"}
      loop: "{{ ways }}"
      loop_control: {index_var: index}
      timeout: 6
      ignore_errors: true
    - name: Keep sudo from making a terminal
      ansible.builtin.copy: {content: "Defaults !use_pty\n", dest: /etc/sudoers.d/terminal}
      become: true
    - name: Leave a job without it
      ansible.builtin.shell: sleep 300 >/dev/null 2>&1 &
      become: true
    - name: List what is left
      ansible.builtin.shell: sleep 2; ps -C sleep -o args= | sort
      register: left
      failed_when: left.stdout_lines != ['sleep 101', 'sleep 102', 'sleep 200', 'sleep 201', 'sleep 202']
