- name: Publish the site
  hosts: all
  gather_facts: false
  tasks:
    - name: Create the site's directory
      ansible.builtin.file:
        path: "{{ site_dir }}"
        state: directory
        mode: "0755"

    - name: Publish the page
      ansible.builtin.template:
        src: index.html.j2
        dest: "{{ site_dir }}/index.html"
        mode: "0644"

    - name: Give Terraform the page's path
      ansible.builtin.set_stats:
        per_host: true
        data:
          page: "{{ site_dir }}/index.html"
