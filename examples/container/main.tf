resource "ansible_run" "site" {
  playbook = "${path.module}/site.yml"
  hosts    = var.web

  controller {
    image = var.image
  }

  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}
