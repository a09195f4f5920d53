resource "ansible_run" "site" {
  playbook   = "${path.module}/site.yml"
  group_vars = { web = { http_port = 8080, features = ["search", "cart"] } }

  hosts = {
    for name, host in var.web : name => { address = host.address, port = host.port, groups = ["web"] }
  }

  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}

# The playbook sets url with set_stats and per_host: true.
output "urls" {
  value = [for host in ansible_run.site.host_outputs : host.url]
}
