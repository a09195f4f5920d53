provider "ansible" {
  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}

resource "ansible_host" "db" {
  name    = "db-1"
  address = var.db.address
  port    = var.db.port
  groups  = ["db"]
}

resource "ansible_host" "web" {
  for_each = var.web

  name      = each.key
  address   = each.value.address
  port      = each.value.port
  groups    = ["web"]
  variables = { http_port = 8080 }
}

resource "ansible_host" "lb" {
  name    = "lb-1"
  address = var.lb.address
  port    = var.lb.port
  groups  = ["lb"]
}

resource "ansible_run" "db" {
  playbook   = "${path.module}/db.yml"
  inventory  = ansible_host.db
  extra_vars = { base_dir = var.base_dir }
}

resource "ansible_run" "web" {
  playbook    = "${path.module}/web.yml"
  inventory   = ansible_host.web
  extra_vars  = { base_dir = var.base_dir, db_endpoint = ansible_run.db.outputs.endpoint }
  secret_vars = { join_token = ansible_run.db.sensitive_outputs.join_token }

  # Web hosts know nothing of each other, so a new one is configured alone.
  rerun_hosts = "changed"
}

resource "ansible_run" "lb" {
  playbook = "${path.module}/lb.yml"
  # The play runs on the load balancer only. The web hosts are here for its template to list.
  inventory  = [ansible_host.lb, ansible_host.web]
  extra_vars = { base_dir = var.base_dir }

  # A web host gets traffic only once it is configured.
  depends_on = [ansible_run.web]
}

output "backends" {
  value = ansible_run.lb.outputs.backends
}
