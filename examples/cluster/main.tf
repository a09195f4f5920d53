# Here, the credentials are at hand for teardown without being in the state.
provider "ansible" {
  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}

resource "ansible_host" "coordinator" {
  name    = "coordinator"
  address = var.coordinator.address
  port    = var.coordinator.port
}

resource "ansible_run" "node" {
  for_each = var.nodes

  name       = each.key
  playbook   = "${path.module}/join.yml"
  inventory  = ansible_host.coordinator
  extra_vars = { base_dir = var.base_dir }

  host {
    name    = each.key
    address = each.value.address
    port    = each.value.port
    groups  = ["nodes"]
  }

  on_destroy {
    playbook = "${path.module}/leave.yml"
  }
}
