- name: Create the site's directory
  ansible.builtin.file:
    path: "{{ host_dir }}/www"
    state: directory
    mode: "0755"

- name: Publish the page
  ansible.builtin.template:
    src: index.html.j2
    dest: "{{ host_dir }}/www/index.html"
    mode: "0644"
  register: page

- name: Give Terraform the page's checksum
  ansible.builtin.set_stats:
    per_host: true
    data:
      page_checksum: "{{ page.checksum }}"
