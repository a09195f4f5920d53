package acceptance

import (
	"strings"
	"testing"
)

func TestAccHosts_movingFromBlocksToTheMapKeepsPinsAndRerunsNothing(t *testing.T) {
	p := newProject(t, "db-1", "web-1")
	p.write("site.yml", recordingPlaybook)
	p.site("")
	p.apply()

	// tomap makes the port a string, and the groups are a set.
	p.config(`
resource "ansible_run" "site" {
  playbook = "site.yml"
  hosts = {
    web-1 = { address = local.hosts.web-1.address, port = local.hosts.web-1.port, groups = toset(["web"]), user = null }
    db-1  = merge(tomap({ address = local.hosts.db-1.address, port = local.hosts.db-1.port }), { groups = ["db"] })
  }
  SSH
}`)
	p.planKeeps(site)
	p.applyPlan()
	p.wantRuns("db-1", "ran")
	p.checkState(p.has(site, "host_keys/web-1", `"`+p.hosts["web-1"].HostKey+`"`))

	// As a block, web-1 comes first.
	p.write("main.tf", strings.Replace(p.read("main.tf"), "  hosts = {", "host { name = \"web-1\" }\nhosts = {", 1))
	p.contains(p.planChanges(), "Run 2: the order of the hosts changed.")
}

func TestAccHosts_everyKindOfRunTakesTheMapWithUnknownParts(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.config(`
provider "ansible" {
  SSH
}
resource "terraform_data" "vm" {
  input = local.hosts.web-1.address
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.ansible_run.action]
    }
  }
}
locals { web = { address = terraform_data.vm.output, port = local.hosts.web-1.port } }

resource "ansible_host" "web" {
  for_each  = local.hosts
  name      = each.key
  address   = local.web.address
  port      = local.web.port
  variables = { note = "whole-resource" }
}
resource "ansible_run" "resources" {
  playbook = "site.yml"
  hosts    = ansible_host.web
}
resource "ansible_inventory" "all" {
  hosts = { web-1 = merge(local.web, { variables = { note = "inventory" }, become_password = sensitive("hunter2-marker") }) }
}
resource "ansible_run" "inventory" {
  playbook  = "site.yml"
  inventory = ansible_inventory.all
}
action "ansible_run" "action" {
  config {
    playbook = "site.yml"
    hosts    = { web-1 = { address = local.hosts.web-1.address, port = local.web.port, variables = { note = "action" } } }
  }
}
data "ansible_run" "data" {
  playbook   = "site.yml"
  check_mode = false
  hosts      = { web-1 = merge(local.web, { variables = { note = "data-source" } }) }
}
ephemeral "ansible_run" "ephemeral" {
  playbook   = "site.yml"
  check_mode = false
  hosts      = { web-1 = merge(local.web, { variables = { note = "ephemeral" } }) }
}
resource "ansible_run" "after_ephemeral" {
  playbook       = "site.yml"
  hosts          = { web-1 = local.web }
  secret_vars_wo = { note = "after-${ephemeral.ansible_run.ephemeral.results["web-1"].status}" }
}
output "json" { value = nonsensitive(ansible_inventory.all.json) }
output "data" { value = data.ansible_run.data.hosts["web-1"].variables.note }`)
	out := p.apply()
	p.contains(onHost(p.hosts["web-1"], "runs"), "whole-resource", "inventory", "action", "data-source", "ephemeral",
		"after-changed")
	p.contains(out, `data = "data-source"`, `\"ansible_host\":\"`+p.hosts["web-1"].Address)
	p.lacks(out+p.logs(), "hunter2-marker")
}
