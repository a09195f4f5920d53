provider "ansible" {
  ansible_version = "2.20.3"
  python_packages = var.python_packages
}

resource "ansible_run" "site" {
  playbook = "${path.module}/site.yml"
  hosts    = { for name, host in var.web : name => merge(host, { groups = ["web"] }) }

  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}

output "ansible_version" {
  value = ansible_run.site.ansible_version
}
