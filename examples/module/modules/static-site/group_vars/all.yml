site_dir: "{{ base_dir }}/{{ inventory_hostname }}/{{ site.name }}"
