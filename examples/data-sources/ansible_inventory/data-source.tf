data "ansible_inventory" "site" {
  group {
    name = "web"
    vars = { http_port = "8080" }

    host {
      name         = "web-1"
      ansible_host = "192.0.2.10"
      ansible_user = "deploy"
    }
  }
}

output "inventory" {
  value     = data.ansible_inventory.site.json
  sensitive = true
}
