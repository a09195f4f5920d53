ephemeral "ansible_vault" "secrets" {
  vault_file          = "${path.module}/vault.yml"
  vault_password_file = "${path.module}/vault_pass.txt"
}

resource "ansible_run" "site" {
  playbook = "${path.module}/site.yml"
  hosts    = local.web

  secret_vars_wo         = yamldecode(ephemeral.ansible_vault.secrets.yaml)
  secret_vars_wo_version = 1
}
