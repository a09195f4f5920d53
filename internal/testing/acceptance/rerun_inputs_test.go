package acceptance

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestAccRerun_onlyAChangeOfMeaningReruns(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	const base = "extra_vars = { l = [\"a\"], m = { k = \"v\" } }\nskip_tags = [\"x\", \"y\"]\n"
	p.site(base)
	p.apply()
	p.site("extra_vars = { l = tolist([\"a\"]), m = { k = \"v\" } }\nskip_tags = [\"x\", \"y\"]\n")
	p.planEmpty()
	// TestInputs_haveTheEffectThatTheirRowSays tries each input.
	p.siteWithSSH("private_key_file = local.key_file", "user = local.user", `
  extra_vars = { l = ["a"], m = tomap({ k = "v" }) }
  skip_tags  = ["y", "x"]
  var_files  = []
  group { name = "web" }
`)
	p.planKeeps(site)
	p.applyPlan()
	p.wantRunCount("web-1", 1)
	for _, attributes := range []string{`triggers = timestamp()`, `var_files = ["site.yml"]`} {
		p.site(base + attributes)
		p.planReruns(site)
	}
}

func TestAccRerun_ignoreVarsFromAVariable(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.write("variables.tf", `
variable "note" { default = "one" }
variable "ignored" { default = [] }
variable "other" { default = 1 }
resource "terraform_data" "stamp" { input = var.note }`)
	p.site(`extra_vars  = { note = terraform_data.stamp.output, other = var.other }
  host_vars   = { web-1 = { note = var.note } }
  ignore_vars = var.ignored`)
	p.apply()
	p.write("terraform.tfvars", "note = \"two\"\nignored = [\"note\"]")
	p.planKeeps(site)
	p.applyPlan()
	p.planEmpty()
	p.apply("-var=other=2")
	p.wantRuns("web-1", "one", "two")
}

func TestAccRerun_lifecycleSettingsWorkAsUsual(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.write("machine.tf", `resource "terraform_data" "machine" { input = 1 }`)
	p.site(`extra_vars = { note = "one" }`)
	p.apply()
	p.write("main_override.tf", "resource \"ansible_run\" \"site\" {\n lifecycle { ignore_changes = [extra_vars] }\n}")
	p.site(`extra_vars = { note = "two" }`)
	p.planEmpty()
	p.site("extra_vars = { note = \"two\" }\ntriggers = 1")
	p.apply()
	p.planEmpty()

	p.remove("main_override.tf")
	p.site("extra_vars = { note = \"one\" }\ntriggers = 1\nlifecycle { replace_triggered_by = " +
		"[terraform_data.machine] }")
	p.planEmpty()
	p.write("machine.tf", `resource "terraform_data" "machine" { input = 2 }`)
	p.contains(p.apply(), "1 added, 1 changed, 1 destroyed")
	p.wantRuns("web-1", "one", "one", "one")
}

func TestAccCore_changedHostsOnly(t *testing.T) {
	p := newProject(t, "web-1", "web-3", "db")
	p.write("site.yml", play(recordRun, `{raw: '! test -e "$LAB_DIR/broken"'}`,
		`{set_stats: {data: {seen: "{{ {inventory_hostname: true} }}"}}}`,
		saveJSON("event", "terraform_run"))+`
- hosts: localhost
  gather_facts: false
  tasks: [{shell: echo x >> local-runs}]
`)
	breakHost := func(name string) { p.write(filepath.Join(p.hosts[name].Dir, "broken"), "") }
	counts := func(want map[string]int) {
		t.Helper()
		for host, count := range want {
			p.wantRunCount(host, count)
		}
	}
	p.site(`rerun_hosts = "changed"`)
	p.apply()
	p.wantJSON("db", "event",
		`{"event":"create","added_hosts":["db","web-1","web-3"],"changed_hosts":[],"removed_hosts":[]}`)

	// db-2 joins a group that has the name of the host db.
	p.addHost("db-2", lab.Options{})
	p.site("rerun_hosts = \"changed\"\nhost_vars = { web-1 = { a = 1 } }")
	p.apply()
	counts(map[string]int{"web-1": 2, "db-2": 1, "web-3": 1, "db": 1})
	p.wantJSON("db-2", "event",
		`{"event":"update","added_hosts":["db-2"],"changed_hosts":["web-1"],"removed_hosts":[]}`)
	p.checkState(p.has(site, "outputs/seen", `{"db":true,"db-2":true,"web-1":true,"web-3":true}`),
		p.has(site, "results/web-3/status", `"changed"`))
	if got := p.read("local-runs"); got != "x\nx\n" {
		t.Errorf("localhost ran %q, want twice", got)
	}

	breakHost("web-3")
	p.dropHost("db-2")
	p.applyFails("failed on 1 of")
	p.applyFails("failed on 1 of 1 host")
	p.remove(filepath.Join(p.hosts["web-3"].Dir, "broken"))
	p.apply()
	counts(map[string]int{"web-1": 3, "web-3": 4, "db": 2})
	p.wantJSON("web-3", "event", `{"event":"update","added_hosts":[],"changed_hosts":[],"removed_hosts":["db-2"]}`)
	p.planEmpty()
}

func TestAccRerun_hostCutShortByAnothersFailureIsNotDone(t *testing.T) {
	p := newProject(t, "web-1", "db-1")
	p.write("site.yml", `
- hosts: db
  gather_facts: false
  tasks: [{raw: '! test -e "$LAB_DIR/broken"'}]
`+strings.Replace(recordingPlaybook, "all", "web", 1))
	p.site("rerun_hosts = \"changed\"\nextra_vars = { note = \"one\" }")
	p.apply()
	p.write(filepath.Join(p.hosts["db-1"].Dir, "broken"), "")
	p.site("rerun_hosts = \"changed\"\nextra_vars = { note = \"two\" }")
	p.applyFails("Ansible stopped before the end on web-1")
	p.remove(filepath.Join(p.hosts["db-1"].Dir, "broken"))
	p.apply()
	p.wantRuns("web-1", "one", "two")
}

const configPlaybook = `
- hosts: all
  gather_facts: false
  tasks:
    - name: Write the configuration
      copy: {content: "port {{ port }}\npassword {{ password }}\n", dest: "{{ dir }}/app.conf"}
    - ` + recordRun + `
`

const configVars = `
  host_vars   = { for name, host in local.hosts : name => { dir = host.dir } }
  secret_vars = { password = "hunter2-marker" }
`

func TestAccRerun_driftIsNamedAndRepaired(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("site.yml", configPlaybook)
	p.site(configVars + "extra_vars = { port = 80 }\ndetect_drift = true\nrerun_hosts = \"changed\"")
	p.apply()
	p.planEmpty()
	p.write(filepath.Join(p.hosts["web-2"].Dir, "app.conf"), "tampered")
	p.lacks(p.planReruns(site, `- "web-2" = [ - "Write the configuration", ]`), `- "web-1" = [`)
	p.wantFile("web-2", "app.conf", "tampered")
	p.applyPlan()
	p.wantFile("web-2", "app.conf", "port 80\npassword hunter2-marker\n")
	p.wantRunCount("web-1", 1)
	p.checkState(p.has(site, "drift", `{}`))

	must(t, p.hosts["web-1"].Stop())
	p.planReruns(site, "no check for drift on web-1", "could not be checked: ", "Connection refused")
	p.lacks(p.logs(), "waiting for")
}

func TestAccRerun_previewShowsTasksOnceAndNoSecret(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("site.yml", configPlaybook)
	p.site(configVars + "extra_vars = { port = 80 }\npreview = true")
	p.apply()
	p.lacks(p.planEmpty(), "Preview")
	p.site(configVars + "extra_vars = { port = 81 }\npreview = true")
	must(t, p.hosts["web-2"].Stop())
	out := p.planReruns(site, "Warning: Preview of site", "Write the configuration: web-1", "The changes are not shown",
		"web-2: unreachable")
	p.lacks(out, "hunter2-marker")
	p.wantFile("web-1", "app.conf", "port 80\npassword hunter2-marker\n")
	must(t, p.hosts["web-2"].Start())
	p.lacks(p.applyPlan(), "Preview")
	if checks, _ := filepath.Glob(p.path(".terraform/ansible/site.check-*.log")); len(checks) != 1 {
		t.Errorf("check runs = %v, want one", checks)
	}
	p.wantFile("web-2", "app.conf", "port 81\npassword hunter2-marker\n")
}

func TestAccRerun_changeOfTypeKeepsSecretsMarkedAndPlansConsistent(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.write("upstream.tf", `resource "terraform_data" "upstream" { input = "same" }`)
	const values = `[sensitive("hunter2-marker"), terraform_data.upstream.output]`
	p.site("extra_vars = { l = " + values + " }")
	p.apply()
	p.site("extra_vars = { l = tolist(" + values + ") }")
	p.planEmpty()
	p.apply("-replace=terraform_data.upstream")

	p.site(`extra_vars = { l = sensitive("hunter2-marker") }`)
	p.apply()
	p.site(`extra_vars = tomap({ l = sensitive("hunter2-marker") })`)
	p.lacks(p.apply()+p.expect(0, "show"), "hunter2-marker", "no longer be marked")
	p.planEmpty()
	p.wantRunCount("web-1", 2)
}
