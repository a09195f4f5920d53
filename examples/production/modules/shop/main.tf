locals {
  deploy_user = "shop-deploy"

  hosts = {
    for name, machine in var.machines : name => {
      address     = machine.address
      port        = machine.port
      instance_id = machine.instance_id
      groups      = [machine.role]
    }
  }
}

# Runs once on each machine, since it ends by locking root out.
resource "ansible_run" "first_login" {
  playbook    = "${path.module}/first-login.yml"
  hosts       = local.hosts
  rerun_hosts = "new"
  extra_vars  = { deploy_user = local.deploy_user, deploy_keys = var.deploy_keys }

  ssh {
    user = "root"
  }
}

resource "ansible_run" "site" {
  depends_on = [ansible_run.first_login]

  playbook    = "${path.module}/site.yml"
  hosts       = local.hosts
  become      = true
  extra_vars  = { deploy_user = local.deploy_user, deploy_keys = var.deploy_keys, release = var.release }
  secret_vars = { database_password = var.database_password }

  output_files = {
    api_token = {
      host = one([for name, machine in var.machines : name if machine.role == "database"])
      path = "/etc/shop/api_token"
    }
  }

  on_host_removed {
    playbook = "${path.module}/leave.yml"
  }

  ssh {
    user = local.deploy_user
  }
}
