resource "ansible_playbook" "web" {
  for_each = var.web

  playbook   = "${path.module}/site.yml"
  name       = each.key
  groups     = ["web"]
  replayable = false

  extra_vars = {
    ansible_host             = each.value.address
    ansible_port             = coalesce(each.value.port, 22)
    ansible_user             = var.ssh_user
    ansible_private_key_file = var.ssh_private_key_file
    http_port                = 8080
  }
}
