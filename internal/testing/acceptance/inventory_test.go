package acceptance

import (
	"fmt"
	"strings"
	"testing"
)

const hostResources = `
resource "ansible_host" "all" {
  for_each  = local.hosts
  name      = each.key
  address   = each.value.address
  port      = each.value.port
  groups    = ["web"]
  variables = { weight = length(each.key) }
}
resource "ansible_group" "prod" {
  name      = "prod"
  children  = ["web"]
  variables = { ports = [80, 443], text = "{{ literal" }
}
`

func TestAccCore_blocksAndResourcesAreTwoSpellingsOfOneInventory(t *testing.T) {
	p := newProject(t, "web-1", "web-22")
	p.write("site.yml", play(recordRun, saveJSON("got", "[groups.prod, weight, ports, text]")))
	p.site(`
  host_vars  = { for name, host in local.hosts : name => { weight = length(name) } }
  group_vars = { prod = { ports = [80, 443], text = "{{ literal" } }
  group {
    name     = "prod"
    children = ["web"]
  }`)
	p.apply()
	p.wantJSON("web-22", "got", `[["web-1","web-22"],6,[80,443],"{{ literal"]`)

	run := func(inventory string) string {
		return "resource \"ansible_run\" \"site\" {\n playbook = \"site.yml\"\n inventory = " + inventory +
			"\n SSH\n}\n"
	}
	p.config(hostResources + run("[ansible_host.all, { deep = [ansible_group.prod] }]"))
	p.planKeeps(site)
	p.applyPlan()
	p.config(hostResources + run(`[ansible_group.prod, { for name, h in local.hosts : name =>
    { kind = "host", name = name, address = h.address, port = h.port, groups = ["web"], variables = { weight = length(name) } } }]`))
	p.planKeeps(site)
	p.config(hostResources + run("ansible_inventory.shared") + `
resource "ansible_inventory" "shared" { inventory = [values(ansible_host.all), ansible_group.prod] }
output "json" { value = nonsensitive(ansible_inventory.shared.json) }`)
	p.planKeeps(site)
	p.applyPlan()
	p.planEmpty()
	p.wantRunCount("web-1", 1)

	p.write("exported.json", p.exec(cli, "output", "-raw", "json"))
	p.remove(p.hosts["web-1"].Dir + "/got")
	p.exec("ansible-playbook", "-i", "exported.json", "--private-key", p.lab.KeyFile, "site.yml",
		"--ssh-common-args=-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o ControlPath=none")
	p.wantJSON("web-1", "got", `[["web-1","web-22"],5,[80,443],"{{ literal"]`)
}

func TestAccInventory_staticDirectoryAndModulesMerge(t *testing.T) {
	p := newProject(t, "web-1", "static")
	static := p.hosts["static"]
	p.write("inventory/hosts", fmt.Sprintf(
		"[web]\nstatic ansible_host=%s ansible_port=%d\nweb-1 ansible_port=1 size=file\n", static.Address, static.Port))
	p.write("inventory/group_vars/web.yml", "colour: blue")
	p.write("inventory/zones.yml", "plugin: constructed\nkeyed_groups: [{key: zone | default('none'), prefix: zone}]\n")
	p.write("module/versions.tf", p.read("versions.tf"))
	p.write("module/main.tf", `
variable "host" {}
variable "group" {}
variable "vars" {}
resource "terraform_data" "machine" { input = var.host }
resource "ansible_host" "this" {
  name      = "web-1"
  address   = terraform_data.machine.output.address
  port      = terraform_data.machine.output.port
  groups    = [var.group]
  variables = var.vars
}
output "hosts" { value = [ansible_host.this] }`)
	p.write("site.yml",
		play(saveJSON("got", "[groups.web, group_names, colour, size | default(0), zone | default(0)]")))
	configure := func(second string) {
		p.config(`
module "a" {
  source = "./module"
  host   = local.hosts.web-1
  group  = "web"
  vars   = { size = "terraform" }
}
module "b" {
  source = "./module"
  host   = ` + second + `
  group  = "monitored"
  vars   = { zone = "east" }
}
resource "ansible_run" "site" {
  playbook        = "site.yml"
  inventory       = [module.a.hosts, module.b.hosts]
  inventory_files = ["inventory"]
  SSH
}`)
	}
	configure("local.hosts.web-1")
	p.expect(0, "get")
	p.apply()
	p.wantJSON("web-1", "got", `[["web-1","static"],["monitored","web","zone_east"],"blue","terraform","east"]`)
	p.wantJSON("static", "got", `[["web-1","static"],["web","zone_none"],"blue",0,0]`)
	p.planEmpty()
	p.editReruns("inventory/hosts", "inventory/group_vars/web.yml", "inventory/more")

	configure("local.hosts.static")
	p.applyFails(`host "web-1" has two different values for port, in inventory[0][0] and in inventory[1][0]`)
}

func TestAccInventory_textInEveryFormat(t *testing.T) {
	p := newProject(t, "ini", "yaml", "json")
	p.write("site.yml", play(saveJSON("got", "[group_names, level]")))
	p.write("hosts.ini.tftpl",
		"[a]\r\nini ansible_host=${address} ansible_port=${port}\r\n[a:vars]\r\nlevel={{ 1 + 1 }}x")
	configure := func(more string) {
		p.config(`
locals { vars = { for name, h in local.hosts : name => { ansible_host = h.address, ansible_port = h.port } } }
resource "ansible_run" "site" {
  playbook   = "site.yml"
  group_vars = { b = { level = "terraform" } }
  inventory = [
    templatefile("hosts.ini.tftpl", local.hosts.ini),
    yamlencode({ b = { hosts = { yaml = local.vars.yaml }, vars = { level = "text" } } }),
    jsonencode({ c = { hosts = { json = local.vars.json }, vars = { level = 3 } } }),
    ` + more + `
  ]
  SSH
}`)
	}
	configure("")
	p.apply()
	p.wantJSON("ini", "got", `[["a"],"2x"]`)
	p.wantJSON("yaml", "got", `[["b"],"terraform"]`)
	p.wantJSON("json", "got", `[["c"],3]`)
	configure(`"[broken\n"`)
	p.applyFails("Playbook could not run", "inventory (text 4)")
}

func TestAccInventory_configuredInventoryOnlyWhenAskedFor(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	var lines []string
	for name, host := range p.hosts {
		lines = append(lines, fmt.Sprintf("%s ansible_host=%s ansible_port=%d", name, host.Address, host.Port))
	}
	p.write("hosts.ini", strings.Join(lines, "\n"))
	p.write("ansible.cfg", "[defaults]\ninventory = hosts.ini\n")
	p.write("site.yml", recordingPlaybook)
	configure := func(attributes string) {
		p.config("resource \"ansible_run\" \"site\" {\n playbook = \"site.yml\"\n " + attributes + "\n SSH\n}\n")
	}
	configure("")
	p.applyFails("Playbook ran no task on any host", "Hosts: none")
	configure("use_configured_inventory = true\nlimit = [\"web-2\"]")
	p.apply()
	p.wantRuns("web-1")
	p.wantRuns("web-2", "ran")
	p.planEmpty()
	p.editReruns("hosts.ini", "group_vars/all.yml")
}

func TestAccInventory_mistakesNameThePlace(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	for attributes, want := range map[string]string{
		"inventory = ansible_group.prod\ngroup {\n name = \"web\"\n children = [\"prod\"]\n}": "form a cycle: prod > web > prod",
		"inventory = ansible_host.all\nhost_vars = { web-1 = { weight = 9 } }":                `for the variable weight, in inventory["web-1"] and in host_vars["web-1"]`,
		`inventory = [{ kind = "host", name = "a", adress = "b" }]`:                           `inventory[0]["adress"]: there is no such field`,
		`inventory = [{ kind = "host", address = "b" }]`:                                      `inventory[0]: this has no name`,
		"inventory = [ansible_group.prod, 7]":                                                 "inventory[1]: this must be a whole ansible_host",
		`inventory = { all = { hosts = { a = { ansible_host = "b" } } } }`:                    "use yamlencode()",
	} {
		p.config(hostResources + "resource \"ansible_run\" \"site\" {\n playbook = \"site.yml\"\n " + attributes +
			"\n}\n")
		p.planFails(want)
	}
	p.config(`resource "ansible_inventory" "i" { inventory = "[web]\nweb-1" }`)
	p.planFails("inventory: this must be a whole ansible_host")
	p.config("resource \"ansible_host\" \"h\" {\n name = \"h\"\n variables = [1]\n}")
	p.planFails("variables: this must be an object of variables")
}

func TestAccCore_brokenVariableFileIsNotBlamedOnTheInventory(t *testing.T) {
	p := newProject(t)
	p.write("site.yml", recordingPlaybook)
	p.write("vars.yml", "a: b: c")
	p.site("var_files = [\"vars.yml\"]\ninventory = \"web-1\"")
	_, diagnostic, _ := strings.Cut(p.applyFails("Playbook could not run"), "Error: ")
	p.lacks(p.contains(diagnostic, "vars.yml"), "inventory")
}

func TestAccCore_declaredHostsBehaveAsThoseOfAFile(t *testing.T) {
	p := newProject(t, "listed", "declared")
	p.write("inv/hosts", "listed\n")
	p.write("inv/credentials/db", "[saved-by-the-password-lookup\n")
	p.write("group_vars/all.yml", "{ansible_ssh_port: 1, ansible_become_pass: group, ansible_sudo_pass: group}")
	// A sudo that saves the password which it is given.
	for _, host := range p.hosts {
		p.script(host.Dir+"/bin/sudo", `#!/bin/sh
while :; do case $1 in -p) prompt=$2; shift 2 ;; -u) shift 2 ;; -*) shift ;; *) break ;; esac; done
printf %s "$prompt" >&2; read -r got; echo "$got" >"$LAB_DIR/password"; exec "$@"
`)
	}
	p.write("site.yml", play(
		`{ping: , become: true, become_user: nobody, vars: {ansible_pipelining: true}, when: "'{{ stage }}' == 'prod'"}`,
		saveJSON("got", "[inventory_dir, inventory_file | dirname, hostvars.text.inventory_dir]"),
	))
	p.siteWithSSH(login, `become_password = "host"`, `
  inventory_files = ["inv"]
  inventory       = "text"
  limit           = ["!text"]
  extra_vars      = { stage = "prod" }`)
	p.apply()
	p.wantFile("declared", "password", "host\n")
	for name := range p.hosts {
		p.wantJSON(name, "got", fmt.Sprintf("[%[1]q, %[1]q, %[1]q]", p.path("inv")))
	}
}
