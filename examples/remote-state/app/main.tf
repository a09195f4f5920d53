data "terraform_remote_state" "machines" {
  backend = "local"
  config  = { path = "${path.module}/../machines/terraform.tfstate" }
}

resource "ansible_run" "site" {
  playbook   = "${path.module}/site.yml"
  hosts      = data.terraform_remote_state.machines.outputs.hosts
  extra_vars = { http_port = data.terraform_remote_state.machines.outputs.http_port }

  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}
