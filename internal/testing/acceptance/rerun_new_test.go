package acceptance

import (
	"fmt"
	"testing"
)

// firstLogin configures a run with rerun_hosts = "new" on these hosts, given as in project.fleet.
func (p *project) firstLogin(hosts, attributes string) {
	p.fleet(hosts)
	p.replaceInConfig(`playbook = "site.yml"`, "playbook = \"site.yml\"\nrerun_hosts = \"new\"\n"+attributes)
	p.write("drain.yml", play(`{raw: 'echo drained >> "$LAB_DIR/runs"'}`))
}

func TestAccRerunNew_meetsEachMachineOnce(t *testing.T) {
	p := newProject(t, "one", "two", "three")
	p.write("site.yml", recordingPlaybook)
	p.firstLogin("a = local.hosts.one", "")
	p.apply()

	p.write("site.yml", recordingPlaybook+"# edited\n")
	p.planEmpty()
	p.firstLogin("a = local.hosts.one", `extra_vars = { note = "later" }`)
	p.planKeeps(site)
	p.firstLogin("a = local.hosts.one, b = local.hosts.two", `extra_vars = { note = "later" }`)
	p.contains(p.apply(), "added host b. On 1 of 2 hosts: b.")
	p.planEmpty()

	p.firstLogin("renamed = local.hosts.one", "")
	p.contains(p.apply(), "The playbook runs on no host.")
	p.checkState(p.has(site, "host_keys", fmt.Sprintf(`{"renamed":%q}`, p.hosts["one"].HostKey)))
	p.planEmpty()
	p.firstLogin("renamed = local.hosts.three", "")
	p.contains(p.apply(), "new machine of renamed")
	p.wantRuns("one", "ran")
	p.wantRuns("two", "later", "drained")
	p.wantRuns("three", "ran")

	p.env = []string{"TF_ANSIBLE_RERUN=" + p.state().Values.RootModule.Resources[0].AttributeValues["id"].(string)}
	p.apply()
	p.wantRuns("three", "ran", "ran")
	p.env = nil
	p.fleet("renamed = local.hosts.three")
	p.planReruns(site, "changed input rerun_hosts")
}

func TestAccRerunNew_aFailedFirstRunGoesOnWithTheHostsThatDidNotFinish(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"all", "failed"} {
		t.Run(setting, func(t *testing.T) {
			p := newProject(t, "one", "two")
			p.write("site.yml", play(`{raw: 'test ! -e "$LAB_DIR/broken"'}`, recordRun,
				`{set_stats: {data: {done: ["{{ inventory_hostname }}"]}, aggregate: true}}`))
			p.firstLogin("a = local.hosts.one, b = local.hosts.two", fmt.Sprintf("record_results = %q", setting))
			repair := p.breakHost("two")
			p.applyFails("failed on 1 of 2 hosts")
			p.applyFails("b: task")
			repair()
			p.apply()
			p.wantRuns("one", "ran")
			p.wantRuns("two", "ran")
			p.checkState(p.has(site, "host_keys/a", fmt.Sprintf("%q", p.hosts["one"].HostKey)))
			p.planEmpty()
		})
	}
}

func TestAccRerunNew_findsHostsThatALimitOrAnInventoryFileBringsLater(t *testing.T) {
	p := newProject(t, "one", "two", "three")
	p.write("site.yml", recordingPlaybook)
	p.write("hosts", "[more]\n")
	for _, limit := range []string{`["a", "more"]`, "null"} {
		p.firstLogin("a = local.hosts.one, b = local.hosts.two", "inventory_files = [\"hosts\"]\nlimit = "+limit)
		p.apply()
	}
	p.write("hosts", fmt.Sprintf("[more]\nc ansible_host=%s ansible_port=%d\n", p.hosts["three"].Address,
		p.hosts["three"].Port))
	p.apply()
	p.planEmpty()
	for name := range p.hosts {
		p.wantRuns(name, "ran")
	}
}

func TestAccCore_importAdoptsTheHosts(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.site("")
	p.contains(p.expect(1, "import", site, "web-1"), "Invalid import ID", `"adopt"`)
	p.expect(0, "import", site, "adopt")
	p.apply()
	p.checkState(p.has(site, "status", `"adopted"`))
	p.wantRuns("web-1")
	p.planEmpty()
	p.write("site.yml", recordingPlaybook+"# edited\n")
	p.apply()
	p.wantRuns("web-1", "ran")
}
