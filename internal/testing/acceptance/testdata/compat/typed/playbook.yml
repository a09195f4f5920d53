- hosts: localhost
  gather_facts: false
  tasks:
    - command: touch ran
