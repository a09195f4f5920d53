- name: Read the join token
  hosts: leader
  tasks:
    - name: Read the file
      ansible.builtin.slurp:
        src: "{{ ansible_facts.env.HOME }}/join_token"
      register: token
      no_log: true

    - name: Give Terraform the token
      ansible.builtin.set_stats:
        data:
          join_token: "{{ token.content | b64decode | trim }}"
      no_log: true
