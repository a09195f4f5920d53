resource "ansible_run" "site" {
  playbook = "${path.module}/site.yml"

  hosts = {
    for name, host in var.web : name => { address = host.address, port = host.port, groups = ["web"] }
  }
}
