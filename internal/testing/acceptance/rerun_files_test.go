package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
)

// edit edits a file for the time of a check.
func (p *project) edit(name string, check func()) {
	p.t.Helper()
	defer p.startEdit(name)()
	check()
}

// startEdit appends a comment to a file, or makes it.
func (p *project) startEdit(name string) (undo func()) {
	p.t.Helper()
	before, err := os.ReadFile(p.path(name))
	p.write(name, string(before)+"\n# edited\n")
	if err != nil {
		return func() { p.remove(name) }
	}
	return func() { p.write(name, string(before)) }
}

// editReruns edits the files for the time of one plan, which must name each of them as changed.
func (p *project) editReruns(names ...string) {
	p.t.Helper()
	var lines []string
	for _, name := range names {
		lines = append(lines, `- "`+name+`"`)
		defer p.startEdit(name)()
	}
	p.contains(p.planChanges(), lines...)
}

func TestAccCore_everyFileThatTheRunDependsOnRerunsAndNoOther(t *testing.T) {
	p := newProject(t, "web-1")
	p.copyIn("testdata/rerun")
	p.site("var_files = [\"extra.yml\"]\nextra_vars = { dir = local.hosts.web-1.dir }")
	p.apply()
	p.planEmpty()
	if absolute := machinePath.FindAllString(p.memory(), -1); absolute != nil {
		t.Errorf("state depends on this machine's %v", absolute)
	}

	p.editReruns(
		"site.yml", "more.yml", "ansible.cfg", "extra.yml", "roles/web/tasks/main.yml",
		"roles/web/templates/site.conf.j2",
		"roles/web/files/unread", "roles/web/handlers/main.yml", "roles/base/defaults/main.yml", "templates/header.j2",
		"assets/css/a.css", "assets/css/new.css", "tasks/sweet.yml", "motd", "conf.d/new.conf", "scripts/hello.sh",
		"filter_plugins/twice.py", "group_vars/web.yml", "group_vars/all/new.yml", "host_vars/web-1.yml",
		"files/motd",                                // Ansible would find it first.
		"kubeconfig", "generated", "credentials/db", // The run made them, and then read them.
	)
	p.remove("files")
	p.remove("host_vars")
	p.remove("group_vars/all")
	for _, name := range []string{"assets/css/a.css", "conf.d/a.conf", "roles/web/files/unread"} {
		content := p.read(name)
		p.remove(name)
		p.planReruns(site, name)
		p.write(name, content)
	}

	for _, name := range []string{
		"README.md", "roles/web/README.md", "roles/web/tests/test.yml", "roles/unused/tasks/main.yml", "tasks/sour.yml",
		"conf.d/notes.txt",
		"roles/web/tasks/.main.yml.swp", "unrelated.tf", "other.yml", "group_vars/other.yml",
	} {
		p.write(name, "# edited\n")
	}
	must(t, os.Chtimes(p.path("site.yml"), time.Now(), time.Now().Add(time.Hour)))
	p.planEmpty()

	// A second checkout, at another depth, has none of what the run wrote.
	first := p.dir
	p.dir = filepath.Join(p.lab.Dir, "else where", "café", "copy")
	p.copyIn("testdata/rerun")
	for _, name := range []string{"main.tf", "versions.tf", "lab.tf.json", "terraform.tfstate"} {
		p.write(name, p.read(filepath.Join(first, name)))
	}
	p.planEmpty()

	p.write("roles/web/templates/site.conf.j2", "port {{ port + 1 }}\n")
	p.planReruns(site, `- "roles/web/templates/site.conf.j2"`)
	p.applyPlan()
	p.wantFile("web-1", "site.conf", "port 81\n")
	p.wantRunCount("web-1", 2)
	p.checkState(p.has(site, "changed_files", `[]`))
	p.planEmpty()
	p.editReruns("filter_plugins/twice.py")
}

func TestAccRerun_withoutRefreshThePlanStillNamesTheFile(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.site("")
	p.apply()
	p.write("site.yml", recordingPlaybook+"# edited")
	p.contains(p.planChanges("-refresh=false"), "The playbook runs again because of site.yml")
	p.applyPlan()
	p.wantRunCount("web-1", 2)
}

func TestAccRerun_fileEditedBetweenPlanAndApply(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.site("")
	p.apply()
	key := `resource "terraform_data" "delay" { input = "11s" }`
	for i, change := range []func(){
		func() { p.site("forks = 3") },
		func() { p.site(`watch = ["other"]`) },
		func() { p.site(`retry_delay = "10s"`) },
		func() { p.write("more.tf", key); p.site("retry_delay = terraform_data.delay.output") },
	} {
		change()
		p.planKeeps(site)
		p.write("site.yml", p.read("site.yml")+"# edited\n")
		p.contains(p.expect(1, "apply", p.home+"/plan"), "Files changed after the plan was made")
		p.wantRunCount("web-1", i+1)
		p.planReruns(site, "site.yml")
		p.applyPlan()
		p.wantRunCount("web-1", i+2)
	}
	p.planEmpty()
}

func TestAccRerun_fileEditedDuringTheRunRerunsNextTime(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("motd", "old")
	p.write("site.yml",
		play(`{raw: 'echo {{ lookup("file", "motd") }} >> "$LAB_DIR/runs"; until test -e "$LAB_DIR/go"; do sleep 0.1; done'}`))
	p.site("")
	cmd, _ := p.startApply()
	p.awaitFile("web-1", "runs")
	p.write("motd", "new")
	p.write(filepath.Join(p.hosts["web-1"].Dir, "go"), "")
	must(t, cmd.Wait())
	p.apply()
	p.wantRuns("web-1", "old", "new")
	p.planEmpty()
}

func TestAccRerun_watchAndIgnoreFiles(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", "- hosts: all\n  gather_facts: false\n  roles: [web]\n")
	p.write("roles/web/tasks/main.yml", "- "+recordRun)
	p.write("roles/web/files/big.log", "")
	p.write("app [v2]/src/main.c", "")
	p.site("")
	p.apply()
	p.site("watch = [\"app [v2]/**/*.c\", \"${path.module}/dist\"]\nignore_files = [\"**/*.log\", \"group_vars\"]")
	p.write("roles/web/files/big.log", "grown")
	p.planKeeps(site)
	p.applyPlan()
	p.write("app [v2]/src/main.h", "")
	p.write("group_vars/all.yml", "a: 1")
	p.planEmpty()
	p.editReruns("app [v2]/src/main.c", "app [v2]/src/deep/new.c", "dist/bundle.js")
	p.wantRunCount("web-1", 1)

	// The hosts never got the ignored edit.
	p.site("")
	p.planReruns(site)
}

func TestAccRerun_runOnSomeTagsForgetsNoFile(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("motd", "hello")
	p.write("site.yml", play(`{debug: {msg: "{{ lookup('file', 'motd') }}"}}`, `{raw: "true", tags: quick}`))
	p.site("")
	p.apply()
	p.site(`tags = ["quick"]`)
	p.apply()
	p.editReruns("motd")
}

func TestAccRerun_refactoringRerunsNothing(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", "- hosts: all\n  gather_facts: false\n  roles: [web]\n")
	p.write("roles/web/tasks/main.yml", "- "+recordRun)
	p.write("ansible.cfg", "[defaults]\n")
	p.write("vars.yml", "a: 1")
	p.write("app.c", "")
	resource := func(name, meta string) string {
		return expand(`resource "ansible_run" "` + name + `" {
  ` + meta + `
  playbook  = "${path.module}/site.yml"
  var_files = ["${path.root}/vars.yml"]
  watch     = ["${path.module}/*.c"]
  LAB
}
`)
	}
	moved := func(from, to string) string { return "moved {\n from = " + from + "\n to = " + to + "\n}\n" }
	for _, config := range []string{
		resource("site", ""),
		resource("web", "") + moved(site, "ansible_run.web"),
		resource("web", "count = 1"),
		resource("web", `for_each = toset(["a"])`) + moved("ansible_run.web[0]", `ansible_run.web["a"]`),
	} {
		p.write("main.tf", config)
		p.apply()
	}

	p.write("modules/web/main.tf", resource("web", ""))
	p.write("modules/web/versions.tf", p.read("versions.tf"))
	for _, name := range []string{"site.yml", "roles", "ansible.cfg", "app.c", "lab.tf.json"} {
		must(t, os.Rename(p.path(name), p.path("modules/web/"+name)))
	}
	p.write("main.tf", `module "web" { source = "./modules/web" }`+"\n"+
		moved(`ansible_run.web["a"]`, "module.web.ansible_run.web"))
	p.expect(0, "get")
	p.planKeeps("module.web.ansible_run.web")
	p.applyPlan()
	p.planEmpty()
	p.wantRunCount("web-1", 1)
	p.editReruns("modules/web/roles/web/tasks/main.yml", "modules/web/app.c", "vars.yml")
}

func TestAccCore_movedFromAProvisionerAdoptsWithoutRunning(t *testing.T) {
	p := newProject(t, "web-1")
	p.copyIn("testdata/rerun")
	p.write("site.yml", strings.Replace(p.read("site.yml"), "  roles: [web]\n  tasks:\n",
		"  tasks:\n    - include_role: {name: web}\n", 1))
	p.config(`resource "terraform_data" "old" {}`)
	p.apply()
	p.site("extra_vars = { dir = local.hosts.web-1.dir }")
	p.write("moved.tf", "moved {\n from = terraform_data.old\n to = ansible_run.site\n}\n")
	p.planChanges()
	p.checkPlan(plancheck.ExpectKnownValue(site, tfjsonpath.New("status"), knownvalue.StringExact("adopted")))
	p.applyPlan()
	p.planEmpty()
	p.editReruns("site.yml", "more.yml", "roles/web/templates/site.conf.j2", "roles/base/defaults/main.yml",
		"tasks/sweet.yml", "group_vars/web.yml", "motd")
	p.edit("roles/unused/tasks/main.yml", func() { p.planEmpty() })
	p.wantRuns("web-1")

	p.write("motd", "new")
	p.apply()
	p.wantRuns("web-1", "ran")
	p.checkState(p.has(site, "status", `"changed"`))
}

func TestAccRerun_movedFromNullResource(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", "not: a playbook")
	p.write("terraform.tfstate",
		`{"version": 4, "terraform_version": "1.11.0", "serial": 1, "lineage": "l", "outputs": {}, "resources": [{
		"mode": "managed", "type": "null_resource", "name": "old", "provider": "provider[\"`+source+`\"]",
		"instances": [{"schema_version": 0, "attributes": {"id": "42", "triggers": {"a": "b"}}}]}]}`)
	p.site("")
	p.write("moved.tf", "moved {\n from = null_resource.old\n to = ansible_run.site\n}\n")
	p.applyFails("The playbook has to load for its hosts to be adopted")
	p.write("site.yml", recordingPlaybook)
	p.apply()
	p.planEmpty()
	p.wantRuns("web-1")
	p.editReruns("site.yml")
}

func TestAccRerun_emptyPlanStartsNoAnsible(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.site("")
	p.apply()
	p.env = []string{"PATH=/nowhere"}
	p.planEmpty()
}
