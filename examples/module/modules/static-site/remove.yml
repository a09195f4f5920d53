- name: Remove the site
  hosts: all
  gather_facts: false
  tasks:
    - name: Remove the site's directory
      ansible.builtin.file:
        path: "{{ site_dir }}"
        state: absent
