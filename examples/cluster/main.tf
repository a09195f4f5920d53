# Teardown can use the credentials in the provider block, which are not saved in state.
provider "ansible" {
  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}

resource "ansible_run" "node" {
  for_each = var.nodes

  name       = each.key
  playbook   = "${path.module}/join.yml"
  extra_vars = { base_dir = var.base_dir }

  hosts = {
    coordinator = var.coordinator
    (each.key)  = { address = each.value.address, port = each.value.port, groups = ["nodes"] }
  }

  on_destroy {
    playbook = "${path.module}/leave.yml"
  }
}
