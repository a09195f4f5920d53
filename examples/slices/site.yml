- name: Web
  hosts: web
  tasks:
    # Every slice sees the whole inventory, so this lists the hosts of the other slices too.
    - name: List the peers
      ansible.builtin.copy:
        content: "{{ groups.web | join(' ') }}\n"
        dest: "{{ ansible_facts.env.HOME }}/peers"
        mode: "0644"

    - name: Give Terraform the path
      ansible.builtin.set_stats:
        data:
          peers_file: "{{ ansible_facts.env.HOME }}/peers"
        per_host: true
