- name: Leave the cluster
  hosts: nodes
  gather_facts: false
  tasks:
    # First, so that it also happens for a node that has died.
    - name: Deregister from the coordinator
      ansible.builtin.file:
        path: "{{ members_dir }}/{{ inventory_hostname }}"
        state: absent
      delegate_to: coordinator

    - name: Remove the node's data
      ansible.builtin.file:
        path: "{{ host_dir }}/data"
        state: absent
