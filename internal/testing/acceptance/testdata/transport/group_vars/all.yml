work: "{{ lab_dir }}/work"
sources: "{{ playbook_dir }}/sources"
# The lab's hosts share this machine's home directories.
ansible_remote_tmp: "{{ lab_dir }}/tmp"
ansible_async_dir: "{{ lab_dir }}/async"
