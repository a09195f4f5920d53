# The token goes from one host to the others, and into no plan or state.
ephemeral "ansible_run" "token" {
  playbook = "${path.module}/read_token.yml"
  hosts    = { leader = { address = var.leader.address, port = var.leader.port } }
}

resource "ansible_run" "join" {
  playbook = "${path.module}/site.yml"
  hosts    = local.web

  secret_vars_wo         = { join_token = ephemeral.ansible_run.token.sensitive_outputs.join_token }
  secret_vars_wo_version = 1
}
