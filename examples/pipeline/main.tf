provider "ansible" {
  # A playbook's typo fails the plan, and a file that differs from the reviewed one fails the apply.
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
  # Every plan that has no other reason to run the playbook checks the hosts.
  detect_drift = true
}

output "summary" {
  value = ansible_run.site.summary
}
