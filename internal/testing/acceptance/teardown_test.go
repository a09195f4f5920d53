package acceptance

import (
	"errors"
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
	p.applyFails("Teardown: Playbook failed on 1 of 1 host", "The resource stays in state", `on_failure = "continue"`,
		"terraform state rm")
	p.wantRuns("web-1", "create", "create", "update", "destroy")

	p.expect(0, "untaint", site)
	p.site("on_failure = \"continue\"\non_destroy {\n playbook_content = file(\"site.yml\")\n on_failure = " +
		"\"continue\"\n}")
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
	t.Parallel()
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

func TestAccTeardown_neverHasTheLastWordOverItsSuccessor(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(`{raw: 'echo {{ terraform_run.event }}-{{ site }} >> "$LAB_DIR/runs"'}`))
	// Terraform forces create_before_destroy on the run.
	p.write("dns.tf", "resource \"terraform_data\" \"dns\" {\n depends_on = [ansible_run.site]\n lifecycle { "+
		"create_before_destroy = true }\n}")
	configure := func(name string) {
		p.site(`extra_vars = { site = "` + name + `" }` + "\non_destroy { playbook = \"site.yml\" }")
	}
	configure("shop")
	p.apply()
	p.contains(p.apply("-replace="+site), "Teardown left out hosts that stay in use")
	p.takeRuns("web-1", "create-shop", "create-shop")

	configure("blog")
	p.contains(p.apply("-replace="+site), "Playbook ran once more after a teardown")
	p.takeRuns("web-1", "create-blog", "destroy-shop", "create-blog")
	p.planEmpty()
}

func TestAccTeardown_silenceIsNoEvidence(t *testing.T) {
	p := newProject(t, "web-1", "bastion")
	bastion := p.dropHost("bastion")
	p.write("site.yml", eventPlaybook)
	ssh := fmt.Sprintf("%sbastion {\naddress = %q\nport = %d\n}", login, bastion.Address, bastion.Port)
	p.siteWithSSH(ssh, "", `on_destroy { playbook = "site.yml" }`)
	p.apply()
	must(t, bastion.Stop())
	p.contains(p.expect(1, "destroy", "-auto-approve"), "web-1 is not gone: the connection failed at the bastion")

	must(t, errors.Join(bastion.Start(), p.hosts["web-1"].Stop()))
	p.contains(p.expect(1, "destroy", "-auto-approve"), "No host could be reached", "terraform state rm",
		"apply that first")

	must(t, errors.Join(p.hosts["web-1"].NewHostKey(), p.hosts["web-1"].Start()))
	p.contains(p.destroy(), "has changed")
	p.wantRuns("web-1", "create")
}

func TestAccCore_drainThatCannotReachTheBalancerStops(t *testing.T) {
	p := newProject(t, "lb-1", "lb-2", "web-1", "web-2", "web-3")
	p.write("site.yml", recordingPlaybook)
	p.write("drain.yml", play(
		`{raw: "true", delegate_to: "{{ item }}", loop: "{{ terraform_run.removed_hosts }}"}`,
		`{raw: "true", delegate_to: "{{ item }}", loop: "{{ groups.lb }}"}`,
		`{raw: 'echo stopped >> "$LAB_DIR/runs"'}`))
	p.site(`on_host_removed { playbook = "drain.yml" }`)
	p.apply()
	leaving := p.dropHost("web-2")
	must(t, errors.Join(p.dropHost("web-3").Stop(), p.hosts["lb-1"].Stop()))
	p.applyFails("could not reach lb-1", "it is not one of the hosts that leave")
	if got := runs(leaving); len(got) != 1 {
		t.Errorf("on the host that leaves: %v", got)
	}
	must(t, p.hosts["lb-1"].Start())
	p.contains(p.apply(), "web-3: unreachable", "create_before_destroy")
	if got := runs(leaving); len(got) != 2 {
		t.Errorf("on the host that leaves: %v", got)
	}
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
