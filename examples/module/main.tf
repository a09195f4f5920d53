# The module inherits this, and so needs no inputs for credentials.
provider "ansible" {
  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}

resource "ansible_host" "web" {
  for_each = var.web

  name    = each.key
  address = each.value.address
  port    = each.value.port
}

module "site" {
  source   = "./modules/static-site"
  for_each = { blog = "Our blog", docs = "Our manual" }

  name     = each.key
  title    = each.value
  hosts    = ansible_host.web
  base_dir = var.base_dir
}

output "pages" {
  value = { for name, site in module.site : name => site.pages }
}
