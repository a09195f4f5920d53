terraform {
  required_version = ">= 1.11"

  required_providers {
    ansible = { source = "registry.terraform.io/terraformprovideransible/ansible" }
  }
}
