- name: Private hosts
  hosts: web
  gather_facts: false
  tasks:
    - name: Create the host's directory
      ansible.builtin.file:
        path: "{{ host_dir }}"
        state: directory
        mode: "0755"

    - name: Write the greeting
      ansible.builtin.copy:
        content: "{{ inventory_hostname }} is managed by Terraform.\n"
        dest: "{{ host_dir }}/motd"
        mode: "0644"
