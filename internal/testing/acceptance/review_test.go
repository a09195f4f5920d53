package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// applyPlanElsewhere applies the saved plan in a copy of the project without Terraform's data directory, as a pipeline
// does. change is called in the copy first. The project goes on there.
func (p *project) applyPlanElsewhere(status int, change func()) string {
	p.t.Helper()
	p.remove(".terraform")
	checkout := p.dir + "x"
	must(p.t, os.CopyFS(checkout, os.DirFS(p.dir)))
	p.remove(p.dir)
	p.dir = checkout
	change()
	// A file that is as new as Terraform's process counts as written by this apply, and process times are coarse.
	time.Sleep(30 * time.Millisecond)
	return p.lacks(p.expect(status, "apply", "-auto-approve", filepath.Join(p.home, "plan")), "inconsistent")
}

func (p *project) append(name string) func() {
	return func() { p.write(name, p.read(name)+"# edited\n") }
}

func TestAccCore_savedPlanRefusesFilesThatChangedSince(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("motd", "hello\n")
	p.write("site.yml", play(recordRun, `{debug: {msg: "{{ lookup('file', 'motd') }} {{ lookup('file', 'made') }}"}}`))
	made := func(content string) {
		p.write("made.tf", `
resource "terraform_data" "made" {
  triggers_replace = "`+content+`"
  provisioner "local-exec" { command = "echo `+content+` > made" }
}`)
	}
	made("one")
	p.site("depends_on = [terraform_data.made]")
	p.apply()

	made("two")
	p.append("site.yml")()
	p.contains(p.planChanges(), `"Run 2: changed file site.yml. On web-1."`)
	p.applyPlanElsewhere(0, func() {})
	p.wantRunCount("web-1", 2)

	p.append("site.yml")()
	p.planChanges()
	p.contains(p.applyPlanElsewhere(1, func() {
		p.append("motd")()
		must(t, os.Chtimes(p.path("motd"), time.Now(), time.Now().Add(time.Hour)))
	}), "Error: Files changed after the plan was made", "another version of motd.")
	p.wantRunCount("web-1", 2)

	p.write("provider.tf", `provider "ansible" { strict = true }`)
	p.write("site.yml", play(`{no_such_module: {}}`))
	p.planFails("no_such_module", "This was the syntax check")
}

func TestAccReview_moveOfFilesIsSafeInASavedPlan(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("one.yml", play(recordRun, `{set_stats: {data: {text: first}}}`))
	p.write("user.tf", `resource "terraform_data" "user" { input = ansible_run.site.outputs.text }`)
	move := func(from, to string) {
		if from != "" {
			must(t, os.Rename(p.path(from), p.path(to)))
		}
		p.config("resource \"ansible_run\" \"site\" {\n  playbook = \"" + to + "\"\n  LAB\n}\n")
	}
	move("", "one.yml")
	p.apply()

	move("one.yml", "two.yml")
	p.planKeeps(site)
	p.applyPlanElsewhere(0, func() {})
	p.wantRunCount("web-1", 1)

	// The plan showed the results as known, so an edit after it runs nothing.
	move("two.yml", "three.yml")
	p.planKeeps(site)
	p.write("three.yml", strings.Replace(p.read("three.yml"), "first", "second", 1))
	p.expect(1, "apply", filepath.Join(p.home, "plan"))
	p.wantRunCount("web-1", 1)

	p.planReruns(site)
	p.applyPlanElsewhere(0, func() {})
	p.checkState(p.has("terraform_data.user", "input", `"second"`))
	p.planEmpty()
}

func TestAccCore_stableOutputsKeepTheirUsersOutOfThePlan(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(`{set_stats: {data: {token: "{{ token }}"}}}`))
	p.write("user.tf", `resource "terraform_data" "user" { triggers_replace = ansible_run.site.outputs.token }`)
	p.site("stable_outputs = true\nextra_vars = { token = \"one\" }")
	p.apply()
	p.site("stable_outputs = true\nextra_vars = { token = \"two\" }")
	p.planChanges()
	p.checkPlan(plancheck.ExpectResourceAction("terraform_data.user", plancheck.ResourceActionNoop))
	p.contains(p.applyPlan(), "The run gave other values for outputs")
	p.contains(p.apply(), `"one" -> "two"`, "1 added, 0 changed, 1 destroyed")
	p.planEmpty()
}

func TestAccReview_rerunVariableWorksThroughASavedPlan(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", eventPlaybook)
	p.site(`on_destroy { playbook = "site.yml" }`)
	p.apply()
	p.env = []string{"TF_ANSIBLE_RERUN=ansible_run.site"}
	p.contains(p.planEmpty(), `TF_ANSIBLE_RERUN does not name "site"`)
	p.env = []string{"TF_ANSIBLE_RERUN=db, site"}
	p.contains(p.planEmpty("-refresh=false"), "TF_ANSIBLE_RERUN has no effect")
	p.contains(p.planChanges(), "Run 2: TF_ANSIBLE_RERUN names it")
	p.env = nil
	p.applyPlan()
	p.wantRuns("web-1", "create", "update")
	p.planEmpty()
}

func TestAccCore_deadHostDoesNotBlockTheRestAndStaysDue(t *testing.T) {
	p := newProject(t, "web-2")
	dead := p.addHost("web-1", lab.Options{Stopped: true})
	p.write("site.yml", strings.Replace(recordingPlaybook, "  tasks", "  serial: 1\n  tasks", 1))
	p.siteWithSSH(login+`wait_timeout = "0s"`, "", `
  on_unreachable = "continue"
  rerun_hosts    = "changed"
  record_results = "failed"
  detect_drift   = true
`)
	p.contains(p.apply(), "Warning: Some hosts could not be reached", "web-1: unreachable")
	p.checkState(
		p.has(site, "results",
			`{"web-1":{"status":"unreachable","unreachable":1,"ok":0,"changed":0,"skipped":0,"failed":0,"rescued":0,"ignored":0}}`))
	p.contains(p.apply(), "On 1 of 2 hosts: web-1", "Warning: Some hosts could not be reached")
	must(t, dead.Start())
	p.apply()
	p.wantRuns("web-1", "ran")
	p.wantRuns("web-2", "ran")

	p.write("site.yml", p.read("site.yml")+"    - ping: {}\n")
	p.apply()
	must(t, dead.Stop())
	p.planReruns(site, "no check for drift on web-1", "could not be checked: no SSH connection")
	p.dropHost("web-1")
	p.apply()
	p.planEmpty()
}

func TestAccReview_plansForFortyHostsAreShort(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(`{raw: "true"}`))
	fleet := func(count int) {
		p.config(fmt.Sprintf(`
resource "ansible_run" "site" {
  playbook       = "site.yml"
  record_results = "failed"
  forks          = 4
  hosts = { for n in range(%d) : "web-${n}" => { address = local.hosts.web-1.address, port = local.hosts.web-1.port } }
  SSH
}`, count))
	}
	fleet(40)
	p.apply()
	wantShort := func(reason string) {
		_, plan, _ := strings.Cut(p.contains(p.planChanges(), reason), "Terraform used the selected providers")
		if lines := strings.Count(plan, "\n"); lines == 0 || lines >= 70 {
			t.Errorf("the plan has %d lines:\n%s", lines, plan)
		}
	}
	p.edit("site.yml", func() { wantShort("Run 2: changed file site.yml. On all 40 hosts: web-0, web-1,") })
	fleet(41)
	wantShort("Run 2: added host web-40.")
}
