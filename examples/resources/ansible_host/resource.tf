resource "ansible_host" "web" {
  for_each = var.web

  name      = each.key
  address   = each.value.address
  port      = each.value.port
  groups    = ["web"]
  variables = { http_port = 8080 }
}

resource "ansible_run" "site" {
  playbook  = "${path.module}/site.yml"
  inventory = ansible_host.web
}
