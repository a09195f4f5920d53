- name: Join the cluster
  hosts: nodes
  gather_facts: false
  tasks:
    - name: Create the node's data directory
      ansible.builtin.file:
        path: "{{ host_dir }}/data"
        state: directory
        mode: "0700"

    - name: Create the list of members
      ansible.builtin.file:
        path: "{{ members_dir }}"
        state: directory
        mode: "0755"
      delegate_to: coordinator

    - name: Register with the coordinator
      ansible.builtin.copy:
        content: "{{ hostvars[inventory_hostname].ansible_host }}\n"
        dest: "{{ members_dir }}/{{ inventory_hostname }}"
        mode: "0644"
      delegate_to: coordinator
