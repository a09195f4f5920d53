- name: Create the directory
  ansible.builtin.file: {path: "{{ root }}", state: directory, mode: "0755"}
- name: Write the configuration
  ansible.builtin.template: {src: cache.conf.j2, dest: "{{ root }}/cache.conf", mode: "0644"}
- name: Check it
  ansible.builtin.command: grep -q {{ inventory_hostname }} {{ root }}/cache.conf
  changed_when: false
