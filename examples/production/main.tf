provider "ansible" {
  ssh {
    private_key_file = var.ssh_private_key_file
  }
}

module "shop" {
  source = "./modules/shop"

  machines          = var.machines
  release           = var.release
  database_password = var.database_password
  deploy_keys       = var.deploy_keys
}

output "url" {
  value = module.shop.url
}

output "api_token" {
  value     = module.shop.api_token
  sensitive = true
}
