resource "ansible_run" "fleet" {
  playbook = "${path.module}/site.yml"
  hosts    = { for name, host in var.web : name => merge(host, { groups = ["web"] }) }

  # Two controllers run at once, each for half of the hosts.
  slices = 2

  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}

output "peers_files" {
  value = { for name, outputs in ansible_run.fleet.host_outputs : name => outputs.peers_file }
}
