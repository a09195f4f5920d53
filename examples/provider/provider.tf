terraform {
  required_providers {
    ansible = { source = "registry.terraform.io/terraformprovideransible/ansible" }
  }
}

# The block is optional. It holds defaults for every run, which may be
# ephemeral values: nothing here is saved in a plan or in the state.
provider "ansible" {
  secret_vars = { api_token = var.api_token }

  ssh {
    user        = var.ssh_user
    private_key = var.ssh_private_key
  }
}
