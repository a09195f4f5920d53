provider "ansible" {
  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}

locals {
  db = { db-1 = merge(var.db, { groups = ["db"] }) }
  lb = { lb-1 = merge(var.lb, { groups = ["lb"] }) }
  web = {
    for name, host in var.web : name => merge(host, { groups = ["web"], variables = { http_port = 8080 } })
  }
}

resource "ansible_run" "db" {
  playbook   = "${path.module}/db.yml"
  hosts      = local.db
  extra_vars = { base_dir = var.base_dir }
}

resource "ansible_run" "web" {
  playbook    = "${path.module}/web.yml"
  hosts       = local.web
  extra_vars  = { base_dir = var.base_dir, db_endpoint = ansible_run.db.outputs.endpoint }
  secret_vars = { join_token = ansible_run.db.sensitive_outputs.join_token }

  # Web hosts know nothing of each other, so a new one is configured alone.
  rerun_hosts = "changed"
}

resource "ansible_run" "lb" {
  playbook = "${path.module}/lb.yml"
  # The play runs on the load balancer only. The web hosts are here for its template to list.
  hosts      = merge(local.lb, local.web)
  extra_vars = { base_dir = var.base_dir }

  # A web host gets traffic only once it is configured.
  depends_on = [ansible_run.web]
}

output "backends" {
  value = ansible_run.lb.outputs.backends
}
