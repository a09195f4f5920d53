- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.ping:
