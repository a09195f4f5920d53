variable "key" {
  ephemeral = true
  default   = null
}

resource "ansible_host" "web" {
  name        = "web-1"
  address     = "127.0.0.1"
  port        = 24022
  instance_id = "i-1"
  groups      = ["web"]
  variables   = { weight = 1.5, ports = [80, "443"], note = "<é>", none = null }
}

resource "ansible_group" "prod" {
  name      = "prod"
  children  = ["web"]
  variables = { domain = provider::ansible::jinja("{{ inventory_hostname }}.internal") }
}

resource "ansible_inventory" "all" {
  inventory = [ansible_host.web, ansible_group.prod]
  group { name = "empty" }
}

resource "ansible_run" "site" {
  playbook               = "site.yml"
  inventory              = [ansible_inventory.all, "[spare]\nspare-1\n"]
  inventory_files        = ["inventory/hosts"]
  extra_vars             = { version = "1.2" }
  secret_vars            = { password = "not-a-real-one" }
  secret_vars_wo_version = 1
  var_files              = ["vault.yml"]
  vault_password_file    = "vault_password"
  tags                   = ["all"]
  skip_tags              = ["slow"]
  limit                  = ["web"]
  become                 = false
  become_user            = "root"
  become_method          = "sudo"
  environment            = { A = "b" }
  extra_args             = ["--flush-cache"]
  triggers               = { image = 7 }
  watch                  = ["*.txt"]
  rerun_hosts            = "changed"

  ssh {
    user           = "root"
    private_key_wo = var.key
  }
  on_host_removed { playbook = "site.yml" }
}

locals {
  local_play = yamlencode([{ hosts = "localhost", gather_facts = false, tasks = [{ set_stats = { data = { answer = 42 } } }] }])
}

resource "ansible_run" "inline" {
  playbook_content = local.local_play
  triggers         = false
}

data "ansible_run" "facts" {
  playbook_content = local.local_play
}

resource "ansible_playbook" "old" {
  name       = "old"
  playbook   = "old.yml"
  replayable = false
  extra_vars = { greeting = "hello" }
}

resource "ansible_vault" "old" {
  vault_file          = "vault.yml"
  vault_password_file = "vault_password"
}

data "ansible_inventory" "old" {
  group {
    name = "web"
    host { name = "web-1" }
  }
}

resource "ansible_inventory" "map" {
  hosts = { db-1 = { address = "127.0.0.1", port = 24022, instance_id = "i-2", groups = ["db"], variables = { weight = 2 } } }
}

resource "ansible_run" "fleet" {
  playbook       = "fleet.yml"
  inventory      = [ansible_inventory.map]
  hosts          = { web-2 = { address = "127.0.0.1", port = 24022, instance_id = "i-3", groups = ["web"] } }
  triggers       = ansible_run.inline
  rerun_hosts    = "affected"
  stable_outputs = true
  record_results = "failed"
  on_unreachable = "continue"
  slices         = 1

  ssh {
    user           = "root"
    private_key_wo = var.key
  }
}

data "ansible_vault" "new" {
  vault_file          = "vault.yml"
  vault_password_file = "vault_password"
}

data "ansible_vault_string" "new" {
  content             = file("vault.yml")
  vault_password_file = "vault_password"
}

resource "ansible_run" "first" {
  playbook     = "first.yml"
  hosts        = { web-3 = { address = "127.0.0.1", port = 24022, instance_id = "i-4" } }
  extra_vars   = { ansible_python_interpreter = "python3" }
  rerun_hosts  = "new"
  output_files = { note = { host = "web-3", path = "../etc/debian_version" } }

  ssh {
    user           = "root"
    private_key_wo = var.key
    proxy_command  = ["nc", "%h", "%p"]
  }
}

resource "ansible_run" "tied" {
  playbook    = "first.yml"
  hosts       = { web-3 = { address = "127.0.0.1", port = 24022, instance_id = "i-4" } }
  rerun_hosts = "affected"

  ssh {
    user           = "root"
    private_key_wo = var.key
  }
}

import {
  to = ansible_run.adopted
  id = "adopt"
}

resource "ansible_run" "adopted" {
  playbook = "first.yml"
  hosts    = { web-4 = { address = "192.0.2.4" } }
}
