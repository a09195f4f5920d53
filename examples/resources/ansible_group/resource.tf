resource "ansible_group" "production" {
  name      = "production"
  children  = ["web"]
  variables = { ntp_servers = ["ntp1.example.com", "ntp2.example.com"] }
}

resource "ansible_run" "site" {
  playbook  = "${path.module}/site.yml"
  inventory = ansible_group.production

  hosts = {
    for name, host in var.web : name => { address = host.address, port = host.port, groups = ["web"] }
  }
}
