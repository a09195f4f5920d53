- hosts: all
  gather_facts: false
  tasks: [{debug: {var: greeting}}]
