provider "ansible" {
  # A playbook's typo fails the plan.
  strict = true

  ssh {
    user        = var.ssh_user
    private_key = var.ssh_private_key
  }
}

resource "ansible_run" "site" {
  playbook = "${path.module}/site.yml"

  hosts = {
    for name, host in var.web : name => { address = host.address, port = host.port, groups = ["web"] }
  }

  # Keep the plan short, however many hosts there are.
  record_results = "failed"
}

output "summary" {
  value = ansible_run.site.summary
}
