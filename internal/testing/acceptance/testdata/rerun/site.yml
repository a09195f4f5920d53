- import_playbook: more.yml
- hosts: all
  gather_facts: false
  roles: [web]
  tasks:
    - raw: echo ran >> "$LAB_DIR/runs"
    - include_tasks: tasks/{{ flavour }}.yml
    - debug:
        msg: "{{ [lookup('file', 'motd'), query('fileglob', 'conf.d/*.conf') | length, 1 | twice] }}"
    - script: scripts/hello.sh
    - fetch: {src: "{{ dir }}/site.conf", dest: kubeconfig, flat: true}
    - copy: {content: "{{ 9999999 | random }}", dest: "{{ playbook_dir }}/generated"}
      delegate_to: localhost
    - debug:
        msg: "{{ [lookup('file', 'generated'), lookup('file', 'kubeconfig'), lookup('password', 'credentials/db')] | length }}"
