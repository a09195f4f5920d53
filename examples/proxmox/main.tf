terraform {
  required_providers {
    ansible = { source = "registry.terraform.io/terraformprovideransible/ansible" }
    proxmox = { source = "bpg/proxmox" }
    tls     = { source = "hashicorp/tls" }
  }
}

variable "template_id" {
  description = "A Debian or Ubuntu template with cloud-init, on the node pve."
  type        = number
}

locals {
  addresses = { web-1 = "192.0.2.11", web-2 = "192.0.2.12" }
}

resource "tls_private_key" "deploy" {
  algorithm = "ED25519"
}

resource "proxmox_virtual_environment_vm" "web" {
  for_each = local.addresses

  name      = each.key
  node_name = "pve"

  clone {
    vm_id = var.template_id
  }

  initialization {
    ip_config {
      ipv4 {
        address = "${each.value}/24"
        gateway = "192.0.2.1"
      }
    }
    user_account {
      username = "deploy"
      keys     = [trimspace(tls_private_key.deploy.public_key_openssh)]
    }
  }
}

resource "ansible_run" "site" {
  playbook = "${path.module}/site.yml"
  become   = true

  hosts = {
    for name, vm in proxmox_virtual_environment_vm.web : name => {
      address = local.addresses[name]
      groups  = ["web"]
      # Proxmox reuses the IDs of machines, but a new clone has a new MAC address.
      instance_id = join(",", vm.mac_addresses)
    }
  }

  ssh {
    user        = "deploy"
    private_key = tls_private_key.deploy.private_key_openssh
  }
}
