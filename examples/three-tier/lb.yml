- name: Load balancer
  hosts: lb
  gather_facts: false
  roles: [balancer]
