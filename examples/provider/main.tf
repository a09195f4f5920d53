resource "ansible_run" "site" {
  playbook = "${path.module}/site.yml"

  dynamic "host" {
    for_each = var.web
    content {
      name    = host.key
      address = host.value.address
      port    = host.value.port
      groups  = ["web"]
    }
  }
}
