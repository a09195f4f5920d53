resource "ansible_run" "site" {
  playbook   = "${path.module}/site.yml"
  extra_vars = { base_dir = var.base_dir, database = "shop" }

  hosts = merge(
    { db = { address = var.db.address, port = var.db.port, groups = ["databases"] } },
    { for name, host in var.web : name => { address = host.address, port = host.port, groups = ["web"] } },
  )

  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}

output "database_url" {
  value = ansible_run.site.outputs.database_url
}

output "page_checksums" {
  value = { for name in keys(var.web) : name => ansible_run.site.host_outputs[name].page_checksum }
}
