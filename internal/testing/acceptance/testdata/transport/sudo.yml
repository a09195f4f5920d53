- name: Passwordless sudo
  hosts: a
  gather_facts: false
  become: true
  tasks:
    - name: Who
      ansible.builtin.shell: id; umask; pwd; env | grep -vE '^(SUDO_(COMMAND|TTY)|SHLVL|_)=' | sort; echo sudo >>{{ work }}/journal
      environment: {PROBE: "it's set"}
    - name: Look
      probe:
    - name: Copy
      ansible.builtin.copy: {content: "secret\n", dest: "{{ work }}/secret", mode: "0600"}
    - name: Edit
      ansible.builtin.lineinfile: {path: "{{ work }}/secret", line: more}
    - name: With pipelining
      probe:
      vars: {ansible_pipelining: true}
