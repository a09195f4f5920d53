resource "ansible_host" "web" {
  for_each = var.web

  name    = each.key
  address = each.value.address
  port    = each.value.port
  groups  = ["web"]
}
