resource "ansible_inventory" "production" {
  group_vars = { web = { http_port = 8080 } }

  hosts = {
    for name, host in var.web : name => { address = host.address, port = host.port, groups = ["web"] }
  }
}

resource "ansible_run" "site" {
  playbook  = "${path.module}/site.yml"
  inventory = ansible_inventory.production
}

# terraform output -raw inventory > inventory.json
# ansible-playbook -i inventory.json site.yml
output "inventory" {
  value     = ansible_inventory.production.json
  sensitive = true
}
