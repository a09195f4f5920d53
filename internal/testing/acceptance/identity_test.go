package acceptance

import (
	"fmt"
	"testing"
	"time"
)

// fleet configures ansible_run.site with hosts such as `a = local.hosts.one`, and an on_host_removed.
func (p *project) fleet(hosts string) {
	p.config(`
locals { machines = { ` + hosts + ` } }
resource "ansible_run" "site" {
  playbook = "site.yml"
  hosts = { for name, m in local.machines : name => {
    address = m.address, port = m.port, instance_id = try(m.id, null)
  } }
  on_host_removed { playbook = "drain.yml" }
  SSH
}`)
}

func TestAccCore_aHostIsAMachine(t *testing.T) {
	p := newProject(t, "one", "two")
	p.write("ansible.cfg", "[defaults]\ngathering = smart\nfact_caching = jsonfile\nfact_caching_connection = facts\n")
	p.write("site.yml",
		`- {hosts: all, gather_subset: [min], tasks: [{raw: 'echo {{ ansible_facts.env.LAB_HOST }} >> "$LAB_DIR/runs"'}]}`)
	p.write("drain.yml", eventPlaybook)
	p.fleet(`web1 = merge(local.hosts.one, { id = "i-1" })`)
	p.apply()

	p.fleet(`web-1 = merge(local.hosts.one, { id = "i-1" })`)
	p.lacks(p.planReruns(site, "renamed host web1 to web-1"), "on_host_removed runs")
	p.applyPlan()
	p.takeRuns("one", "one", "one")

	p.fleet(`web-1 = merge(local.hosts.two, { id = "i-2" })`)
	p.planReruns(site, "on_host_removed runs first, on the old machine of web-1")
	p.applyPlan()
	p.takeRuns("one", "host_removed")
	p.takeRuns("two", "two")
	p.planEmpty()

	// A new resource knows nothing of the old machine, and the cache does.
	p.destroy()
	p.fleet(`web-1 = local.hosts.one`)
	p.apply()
	p.takeRuns("one", "one")
}

func TestAccIdentity_withoutAnInstanceIDTheHostKeyTellsARenameFromANewMachine(t *testing.T) {
	p := newProject(t, "one")
	p.write("site.yml", eventPlaybook)
	p.write("drain.yml", eventPlaybook+
		`- {hosts: localhost, gather_facts: false, tasks: [{raw: "echo {{ terraform_run.removed_hosts | join }} >> removed"}]}`)
	p.fleet("a = local.hosts.one")
	p.apply()
	p.fleet("b = local.hosts.one")
	p.lacks(p.apply(), "A host is a new machine")

	p.rebuild("one")
	p.fleet("c = local.hosts.one")
	p.contains(p.apply(), "A host is a new machine")
	p.wantRuns("one", "create", "update", "update")
	p.checkState(p.has(site, "host_keys", fmt.Sprintf(`{"c":%q}`, p.hosts["one"].HostKey)))
	if got := p.read("removed"); got != "b\n" {
		t.Errorf("removed: %q", got)
	}
	p.planEmpty()
}

func TestAccIdentity_savedPasswordsAreFoundBesideTheFirstInventory(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("inventory/group_vars/all.yml", `note: "{{ lookup('password', inventory_dir + '/credentials/db') }}"`)
	p.write("inventory/credentials/db", "saved-before\n")
	p.write("site.yml", recordingPlaybook)
	p.site(`inventory_files = ["inventory"]`)
	p.apply()
	p.wantRuns("web-1", "saved-before")
}

func TestAccSSH_privateKeyFileIsAVariableAndMayBeAPublicKey(t *testing.T) {
	p := newProject(t, "web-1")
	socket := p.lab.Dir + "/agent"
	agent, _ := p.command("ssh-agent", "-D", "-a", socket)
	must(t, agent.Start())
	t.Cleanup(func() { _ = agent.Wait() })
	p.env = []string{"SSH_AUTH_SOCK=" + socket}
	p.eventually("the agent", time.Minute, func() bool {
		_, status := p.try("ssh-add", p.lab.KeyFile)
		return status == 0
	})
	p.write("work.pub", p.lab.Key.Public)
	p.write("site.yml", play(`{raw: 'echo {{ ansible_ssh_private_key_file | basename }} >> "$LAB_DIR/runs"'}`))
	p.siteWithSSH("user = local.user\nprivate_key_file = \"work.pub\"", "", "")
	p.apply()
	p.wantRuns("web-1", "work.pub")
}
