package acceptance

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// eventPlaybook records terraform_run.event, and fails while the host has a file "broken".
var eventPlaybook = play(`{raw: 'echo {{ terraform_run.event }} >> "$LAB_DIR/runs"; ! test -e "$LAB_DIR/broken"'}`)

func (p *project) breakHost(name string) (repair func()) {
	path := filepath.Join(p.hosts[name].Dir, "broken")
	p.write(path, "")
	return func() { p.remove(path) }
}

func TestAccCore_onDestroyRunsFromStateWhenTheBlockIsDeleted(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("site.yml", strings.Replace(eventPlaybook, "  tasks", "  tags: setup\n  tasks", 1))
	p.write("down.yml", eventPlaybook)
	p.site("tags = [\"setup\"]\non_destroy { playbook = \"down.yml\" }")
	p.apply()
	p.apply("-replace=" + site)
	must(t, p.hosts["web-2"].Stop())
	p.remove("main.tf")
	p.remove("site.yml")
	p.contains(p.apply(), "1 destroyed", "Warning", "could not be reached", "web-2: unreachable")
	p.lacks(p.logs(), "waiting for")
	p.wantRuns("web-1", "create", "destroy", "create", "destroy")
}

func TestAccTeardown_failureKeepsTheResourceAndSaysHowToGetPast(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", eventPlaybook)
	p.site(`on_destroy { playbook_content = file("site.yml") }`)
	repair := p.breakHost("web-1")
	p.applyFails("Playbook failed")
	repair()
	p.apply()
	p.wantRuns("web-1", "create", "create")

	// A failed update and a taint do not undo that it once succeeded.
	p.breakHost("web-1")
	p.site("triggers = 1\n" + `on_destroy { playbook_content = file("site.yml") }`)
	p.applyFails("Playbook failed")
	p.expect(0, "taint", site)
	p.applyFails("Teardown: Playbook failed on 1 of 1 host", "The resource stays in state", `on_failure = "continue"`, "terraform state rm")
	p.wantRuns("web-1", "create", "create", "update", "destroy")

	p.expect(0, "untaint", site)
	p.site("on_failure = \"continue\"\non_destroy {\n playbook_content = file(\"site.yml\")\n on_failure = \"continue\"\n}")
	p.apply()
	p.contains(p.destroy(), "Warning: Teardown: Playbook failed", "1 destroyed")
}

func TestAccTeardown_onHostRemovedRunsFirstAndStaysPending(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("site.yml", eventPlaybook)
	p.write("drain.yml", play(saveJSON("seen", "[groups.web, terraform_run.removed_hosts, colour]"))+eventPlaybook)
	p.site(`host_vars = { for name, host in local.hosts : name => { colour = "${name} {{" } }
  on_host_removed { playbook = "drain.yml" }`)
	p.apply()
	repair := p.breakHost("web-2")
	gone := p.dropHost("web-2")
	for range 2 {
		p.applyFails("Teardown: Playbook failed", "The main playbook did not run")
	}
	p.wantRuns("web-1", "create")
	repair()
	p.apply()
	p.planEmpty()
	p.hosts["web-2"] = gone
	p.wantRuns("web-1", "create", "update")
	p.wantRuns("web-2", "create", "host_removed", "host_removed", "host_removed")
	p.wantJSON("web-2", "seen", `[["web-1","web-2"],["web-2"],"web-2 {{"]`)
	p.checkState(p.has(site, "host_keys", fmt.Sprintf(`{"web-1":%q}`, p.hosts["web-1"].HostKey)))
}

func TestAccTeardown_orderAgainstTheMachine(t *testing.T) {
	for lifecycle, want := range map[string]string{
		"false": "create deleted host_removed",
		"true":  "create host_removed deleted",
	} {
		t.Run("create_before_destroy="+lifecycle, func(t *testing.T) {
			p := newProject(t, "web-1", "web-2")
			p.write("site.yml", eventPlaybook)
			p.config(`
resource "terraform_data" "machine" {
  for_each = local.hosts
  input    = each.value
  lifecycle { create_before_destroy = ` + lifecycle + ` }
  provisioner "local-exec" {
    when    = destroy
    command = "echo deleted >> ${self.input.dir}/runs"
  }
}
resource "ansible_run" "site" {
  playbook = "site.yml"
  on_host_removed { playbook = "site.yml" }
  on_destroy { playbook = "site.yml" }
  dynamic "host" {
    for_each = terraform_data.machine
    content {
      name    = host.key
      address = host.value.output.address
      port    = host.value.output.port
    }
  }
  SSH
}`)
			p.apply()
			gone := p.dropHost("web-2")
			p.apply()
			if got := strings.Join(runs(gone), " "); got != want {
				t.Errorf("on the removed machine: %s, want %s", got, want)
			}
			p.destroy()
			p.wantRuns("web-1", "create", "update", "destroy", "deleted")
		})
	}
}

func TestAccTeardown_createBeforeDestroyOnTheRunMakesTeardownLast(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", eventPlaybook)
	p.site("on_destroy { playbook = \"site.yml\" }\nlifecycle { create_before_destroy = true }")
	p.apply()
	p.apply("-replace=" + site)
	p.wantRuns("web-1", "create", "create", "destroy")
}

func TestAccTeardown_writeOnlyCredentialsComeFromTheProvider(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", eventPlaybook)
	p.siteWithSSH("user = local.user\nprivate_key_wo = local.key", "", `on_destroy { playbook = "site.yml" }`)
	p.contains(p.planChanges(), "Warning: Write-only values will be missing", "ssh.private_key_wo")
	p.write("provider.tf", "provider \"ansible\" {\n ssh { private_key = ephemeralasnull(local.key) }\n}")
	p.lacks(p.apply(), "Write-only values will be missing")
	p.destroy()
	p.wantRuns("web-1", "create", "destroy")
}

func TestAccCore_teardownGoesOnPastAHostThatIsGone(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("site.yml", eventPlaybook)
	p.write("drain.yml", eventPlaybook+eventPlaybook+`
- hosts: localhost
  gather_facts: false
  tasks: [{raw: 'echo deregister-{{ terraform_run.removed_hosts | join }} >> "$LAB_DIR/runs"', delegate_to: web-1}]
`)
	p.site(`on_host_removed { playbook = "drain.yml" }`)
	p.apply()
	must(t, p.dropHost("web-2").Stop())
	p.contains(p.apply(), "Warning", "web-2: unreachable")
	p.wantRuns("web-1", "create", "deregister-web-2", "update")
	p.planEmpty()
}
