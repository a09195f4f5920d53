variable "vault_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

ephemeral "ansible_vault_string" "db_password" {
  vault_password = var.vault_password

  # From: ansible-vault encrypt_string swordfish, with the password open-sesame
  content = <<-EOT
    $ANSIBLE_VAULT;1.1;AES256
    37383766363464313164303730626365626364653161313162396265663566333432333737353561
    6363396565386663303663346463643238383437376165350a383236393433386336393139306461
    38316661303739316138366538633337313734626239313064623637363232613430663537333131
    6331613736303463330a376633393637393662363030366566663230646464666134353136666661
    6638
  EOT
}

resource "ansible_run" "site" {
  playbook = "${path.module}/site.yml"
  hosts    = local.web

  secret_vars_wo         = { db_password = ephemeral.ansible_vault_string.db_password.plaintext }
  secret_vars_wo_version = 1
}
