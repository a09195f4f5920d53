data "ansible_vault" "secrets" {
  vault_file          = "${path.module}/vault.yml"
  vault_password_file = "${path.module}/vault_pass.txt"
}

output "db_password" {
  value     = yamldecode(data.ansible_vault.secrets.yaml).db_password
  sensitive = true
}
