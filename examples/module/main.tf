# The module inherits this, and so needs no inputs for credentials.
provider "ansible" {
  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}

module "site" {
  source   = "./modules/static-site"
  for_each = { blog = "Our blog", docs = "Our manual" }

  name     = each.key
  title    = each.value
  hosts    = var.web
  base_dir = var.base_dir
}

output "pages" {
  value = { for name, site in module.site : name => site.pages }
}
