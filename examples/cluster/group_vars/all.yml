host_dir: "{{ base_dir }}/{{ inventory_hostname }}"
members_dir: "{{ base_dir }}/coordinator/members"
