provider "ansible" {
  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}
