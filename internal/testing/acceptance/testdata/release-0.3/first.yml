- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ groups['all'] | length }} hosts, {{ lookup('env', 'FIXTURE_STAGE') }}"}
