resource "ansible_run" "private" {
  playbook   = "${path.module}/site.yml"
  extra_vars = { base_dir = var.base_dir }

  hosts = {
    for name, host in var.web : name => { address = host.address, port = host.port, groups = ["web"] }
  }

  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file

    # With no user or key of its own, the bastion takes the ones above.
    bastion {
      address  = var.bastion.address
      port     = var.bastion.port
      host_key = var.bastion.host_key
    }
  }
}

output "host_keys" {
  value = ansible_run.private.host_keys
}
