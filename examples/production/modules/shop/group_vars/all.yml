web_port: 8080
database_address: "{{ hostvars[groups.database[0]].ansible_host }}"
balancer_address: "{{ hostvars[groups.balancer[0]].ansible_host }}"
