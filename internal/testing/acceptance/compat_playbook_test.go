package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/plancheck"
)

const compatPlaybook = "ansible_playbook.web"

// playbookResource configures ansible_playbook.web, which runs plays/site.yml on the host web, with more attributes.
func (p *project) playbookResource(attributes string) {
	p.config(`
provider "ansible" {
  SSH
}
resource "ansible_playbook" "web" {
  playbook = "plays/site.yml"
  name     = "${local.hosts.web.address}:${local.hosts.web.port}"
  ` + attributes + "\n}\n")
}

func (p *project) playbookAttribute(name string) string {
	p.t.Helper()
	return fmt.Sprint(p.state().Values.RootModule.Resources[0].AttributeValues[name])
}

func TestAccCompat_playbookKeepsItsMeaning(t *testing.T) {
	p := newProject(t, "web")
	p.write("vault.yml", compatFile(t, "project/vault.yml"))
	p.write("vault_pass.txt", compatFile(t, "project/vault_pass.txt"))
	p.write("vars.yml", "{hostname: from_file, hello: from_file, number: 0}")
	p.write("ansible.cfg", "[defaults]\nforks = 7\n")
	p.write("plays/ansible.cfg", "[defaults]\nforks = 8\n")
	p.script("recording-ansible", "#!/bin/sh\necho \"$PWD $*\" >> \"$HOME/argv\"\nexec ansible-playbook \"$@\"\n")
	p.write("plays/site.yml", play(recordRun,
		saveJSON("seen", "[number, sum, quoted, hello, hostname, group_names, ansible_forks]"),
		`{debug: {msg: "{{ ansible_become_password }} {{ item }} {{ 'x' * 10000 }}"}, loop: [1, 2, 3, 4, 5, 6]}`,
	))
	p.playbookResource(`
  extra_vars = { number = 1, sum = "is {{ 1 + 1 }}", quoted = "it's a b=c", ansible_become_password = "sesame-4711" }
  var_files               = ["vars.yml"]
  vault_files             = ["vault.yml"]
  vault_password_file     = "vault_pass.txt"
  vault_id                = "prod"
  ansible_playbook_binary = "./recording-ansible"
  groups                  = []
  tags                    = []
  limit                   = []`)
	p.apply()
	p.wantJSON("web", "seen", `["1", "is 2", "it's a b=c", "from vault", "from_file", ["default"], 7]`)
	p.lacks(p.contains(p.read(p.home+"/argv"), p.dir+" --inventory="), "b=c", "sesame")
	p.lacks(p.contains(p.playbookAttribute("args"), "plays/site.yml"), "b=c", "sesame")
	stdout := p.lacks(p.contains(p.playbookAttribute("ansible_playbook_stdout"), "PLAY [all]", "[...]", "PLAY RECAP"),
		"sesame")
	if len(stdout) > 32<<10 {
		t.Errorf("ansible_playbook_stdout holds %d bytes", len(stdout))
	}
	p.lacks(p.logs(), "sesame")

	// It is replayable by default.
	p.planChanges()
	p.checkPlan(plancheck.ExpectResourceAction(compatPlaybook, plancheck.ResourceActionCreate))
	p.applyPlan()
	p.wantRunCount("web", 2)
}

func TestAccCompat_playbookRerunsWithNewValuesAndRetriesAFailedUpdate(t *testing.T) {
	p := newProject(t, "web")
	p.write("plays/site.yml", play(recordRun, `{fail: {msg: refused}, when: "note == 'bad'"}`,
		saveJSON("seen", "[hostname, group_names]")))
	configure := func(note, more string) {
		p.playbookResource(fmt.Sprintf(
			"replayable = false\n  groups = [\"a\", \"b\"]\n  extra_vars = { note = %q }\n  %s", note, more))
	}
	configure("one", "")
	p.apply()
	p.wantJSON("web", "seen", fmt.Sprintf(`["%s:%d", ["a", "b"]]`, p.hosts["web"].Address, p.hosts["web"].Port))
	configure("one", "tags = []\n  timeouts { create = \"5m\" }")
	p.contains(p.apply(), "1 changed")
	p.wantRuns("web", "one")

	configure("bad", "")
	p.applyFails("refused", "The next apply runs the playbook again")
	p.applyFails("refused")
	configure("bad", "ignore_playbook_failure = true")
	p.contains(p.apply(), "Warning: Playbook failed")
	p.planEmpty()
	p.destroy()
	p.wantRuns("web", "one", "bad", "bad", "bad")
}

func TestAccCompat_playbookRefusesAMissingProgramAndStopsAtItsTimeout(t *testing.T) {
	p := newProject(t, "web")
	p.write("plays/site.yml", play(`{raw: "sleep 60"}`, recordRun))
	p.playbookResource(`groups = ["a\nb"]`)
	p.planFails("groups[0]", "line break")
	p.playbookResource("ansible_playbook_binary = \"./absent\"\n  ignore_playbook_failure = true")
	p.applyFails("Ansible is not usable", "./absent")
	p.playbookResource(`timeouts { create = "2s" }`)
	p.applyFails("timed out after 2s")
	p.wantRuns("web")
}

func TestAccCompat_vaultFollowsItsFileAndSurvivesARename(t *testing.T) {
	p := newProject(t)
	p.write("password", "open-sesame\n")
	p.write("wrong", "not-it\n")
	encrypt := func(name, content string) {
		p.write(name, content)
		p.exec("ansible-vault", "encrypt", "--vault-id=prod@password", name)
	}
	configure := func(file, password string) {
		p.config(fmt.Sprintf("resource \"ansible_vault\" \"v\" {\n  vault_file = %q\n  vault_password_file = %q\n  "+
			"vault_id = \"prod\"\n}\n", file, password))
	}
	encrypt("a.yml", "token: first")
	configure("a.yml", "wrong")
	p.lacks(p.applyFails("Cannot read the vault", "Decryption failed"), "not-it")
	configure("a.yml", "password")
	p.lacks(p.apply(), "token")
	p.checkState(p.has("ansible_vault.v", "yaml", `"token: first\n"`), p.has("ansible_vault.v", "id", `"a.yml"`))

	encrypt("a.yml", "token: second\n")
	p.apply()
	p.checkState(p.has("ansible_vault.v", "yaml", `"token: second\n"`))

	p.write("b.yml", p.read("a.yml"))
	p.remove("a.yml")
	configure("b.yml", "password")
	p.contains(p.apply(), "Cannot read the vault again")
	p.checkState(p.has("ansible_vault.v", "yaml", `"token: second\n"`), p.has("ansible_vault.v", "id", `"b.yml"`))
}

func TestAccCompat_actionRunsItsPlaybooksInOrder(t *testing.T) {
	p := newProject(t, "a", "b")
	p.write("first.yml", play(`{raw: 'echo early >> "$LAB_DIR/runs"'}`, `{name: Begin, debug: {msg: begun}}`))
	p.write("last.yml", play(`{raw: 'echo last >> "$LAB_DIR/runs"'}`))
	p.write("second.yml", play(recordRun, saveJSON("seen", "[tier, ranked]"),
		`{raw: 'echo skipped >> "$LAB_DIR/runs"', tags: slow}`,
		`{debug: {msg: "password {{ ansible_become_password }}"}}`))
	p.write("local.yml", "- hosts: all:localhost\n  gather_facts: false\n  tasks: [{raw: 'echo {{ inventory_hostname "+
		"}} >> \"$HOME/local\"'}]\n")
	p.write("vars.yml", "ranked: file")
	p.config(`
data "ansible_inventory" "lab" {
  group {
    name = "web"
    vars = { tier = "front" }
    dynamic "host" {
      for_each = local.hosts
      content {
        name                    = host.key
        ansible_host            = host.value.address
        ansible_port            = host.value.port
        ansible_become_password = "sesame-4711"
      }
    }
  }
}
action "ansible_playbook_run" "site" {
  config {
    playbooks        = ["first.yml", "second.yml", "last.yml"]
    inventories      = [data.ansible_inventory.lab.json]
    user             = local.user
    private_key_file = local.key_file
    limit            = "web:!b"
    start_at_task    = "Begin"
    skip_tags        = ["slow"]
    extra_vars       = { note = "n{{ 1 + 1 }}", ranked = "variable" }
    extra_vars_files = ["vars.yml"]
    ssh_common_args  = "-o ServerAliveInterval=30"
    timeout          = 20
    flush_cache      = true
  }
}
action "ansible_playbook_run" "listed" {
  config {
    playbooks       = ["local.yml"]
    inventory_files = ["one,two"]
    connection_type = "local"
    limit           = "two"
    quiet           = true
  }
}
action "ansible_playbook_run" "bare" {
  config { playbooks = ["local.yml"] }
}
resource "terraform_data" "machine" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.ansible_playbook_run.site, action.ansible_playbook_run.listed, action.ansible_playbook_run.bare]
    }
  }
}`)
	out := p.lacks(p.contains(p.apply(), "[first] DONE"), "sesame")
	if count := strings.Count(out, "[local] DONE"); count != 1 {
		t.Errorf("%d runs of local.yml showed progress, want the one that is not quiet:\n%s", count, brief(out))
	}
	p.wantRuns("a", "n2", "last")
	p.wantRuns("b")
	p.wantJSON("a", "seen", `["front", "file"]`)
	if got := p.read(p.home + "/local"); got != "two\nlocalhost\n" {
		t.Errorf("local.yml ran on %q, want two and then localhost", got)
	}
	p.lacks(p.contains(p.logs(), "password "), "sesame")
}
