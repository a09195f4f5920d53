host_dir: "{{ base_dir }}/{{ inventory_hostname }}"
