- name: Keep the deploy user's keys current
  hosts: all
  gather_facts: false
  roles:
    - deploy_user

- name: Run the database
  hosts: database
  gather_facts: false
  roles:
    - database

- name: Roll the release out, one host at a time
  hosts: web
  gather_facts: false
  # The rollout stops at the first host that fails its health check.
  serial: 1
  roles:
    - web

- name: Balance over the web hosts
  hosts: balancer
  gather_facts: false
  roles:
    - balancer
