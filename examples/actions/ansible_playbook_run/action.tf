# terraform apply -invoke=action.ansible_playbook_run.site
action "ansible_playbook_run" "site" {
  config {
    playbooks        = ["${path.module}/site.yml"]
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
    extra_vars       = { http_port = 8080 }

    inventories = [jsonencode({
      web = {
        hosts = { for name, host in var.web : name => { ansible_host = host.address, ansible_port = coalesce(host.port, 22) } }
      }
    })]
  }
}
