balancer_port: 8000
