package acceptance

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// checkOutAt goes on in a copy of the project, and returns where it was.
func (p *project) checkOutAt(dir string) (old string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(dir), 0o755))
	p.exec("cp", "-R", p.dir, dir)
	old, p.dir = p.dir, dir
	return old
}

// nextJob moves the project to a directory of its own, as HCP Terraform does for each run.
func (p *project) nextJob() {
	p.t.Helper()
	job, err := os.MkdirTemp(filepath.Dir(p.home), "run-")
	must(p.t, err)
	p.remove(".terraform")
	p.remove(p.checkOutAt(job + "/config"))
}

func TestAccCore_absolutePathsMoveWithTheCheckout(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(recordRun, `{copy: {content: "{{ v }}", dest: "{{ dir }}/service"}}`,
		`{set_stats: {data: {v: "{{ v }}"}}}`))
	p.write("down.yml", play(`{raw: 'echo down-{{ v }} >> "$LAB_DIR/runs"'}`))
	p.write("vars.yml", "v: one")
	p.config(`
resource "ansible_run" "site" {
  playbook     = abspath("site.yml")
  var_files    = [abspath("vars.yml")]
  extra_vars   = { dir = local.hosts.web-1.dir }
  detect_drift = true
  on_destroy { playbook = abspath("down.yml") }
  LAB
}
resource "terraform_data" "user" { input = ansible_run.site.outputs.v }`)
	p.apply()
	p.nextJob()
	p.planEmpty()

	p.write(p.hosts["web-1"].Dir+"/service", "drifted")
	p.contains(p.apply(), "drifted host web-1")
	p.wantFile("web-1", "service", "one")

	p.nextJob()
	p.write("vars.yml", "v: two")
	p.lacks(p.planReruns(site, "changed file vars.yml."), "site.yml")
	p.nextJob()
	p.applyPlan()
	p.checkState(p.has("terraform_data.user", "input", `"two"`))

	p.nextJob()
	p.destroy("-refresh=false")
	p.wantRuns("web-1", "ran", "ran", "ran", "down-two")
}

func TestAccCheckouts_terragrunt(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("live/prod/terragrunt.hcl", `
terraform { source = "../../modules//site" }
inputs = { playbook = "${get_terragrunt_dir()}/../../ansible/site.yml" }
remote_state {
  backend  = "local"
  config   = { path = "`+p.home+`/prod.tfstate" }
  generate = { path = "backend.tf", if_exists = "overwrite" }
}`)
	p.write("modules/site/main.tf", expand(`
variable "playbook" {}
resource "ansible_run" "outside" {
  playbook = var.playbook
  on_destroy { playbook = var.playbook }
  LAB
}
resource "ansible_run" "copied" {
  playbook = "${path.module}/own.yml"
  LAB
}`))
	for _, name := range []string{"versions.tf", "lab.tf.json"} {
		must(t, os.Rename(p.path(name), p.path("modules/site/"+name)))
	}
	for _, playbook := range []string{"ansible/site.yml", "modules/site/own.yml"} {
		p.write(playbook, "- {hosts: all, gather_facts: false, roles: [web]}")
		p.write(filepath.Dir(playbook)+"/roles/web/tasks/main.yml", "- "+recordRun+"\n")
	}
	p.exec("git", "init", "--quiet")

	// Terragrunt runs init, which cannot do with a development override alone.
	mirror := filepath.Join(p.home, "mirror")
	installed := filepath.Join(mirror, source, "0.1.0", runtime.GOOS+"_"+runtime.GOARCH)
	must(t, errors.Join(os.MkdirAll(installed, 0o755),
		os.Symlink(providerBinary, installed+"/terraform-provider-ansible")))
	p.write(p.home+"/cli.tfrc", fmt.Sprintf("provider_installation {\n filesystem_mirror { path = %q }\n}\n", mirror))
	p.env = []string{
		"TF_CLI_CONFIG_FILE=" + p.home + "/cli.tfrc", "TG_TF_PATH=" + cli, "TG_WORKING_DIR=live/prod", "TG_NO_COLOR=1",
	}
	terragrunt := func(want int, args ...string) string {
		t.Helper()
		out, status := p.try("terragrunt", args...)
		if status != want {
			t.Fatalf("terragrunt %v: exit status %d\n%s", args, status, out)
		}
		return out
	}
	terragrunt(0, "apply", "-auto-approve")
	p.wantRunCount("web-1", 2)

	first := p.checkOutAt(p.home + "/.atlantis/repos/acme/live/7/default")
	p.remove("live/prod/.terragrunt-cache")
	terragrunt(0, "plan", "-detailed-exitcode")
	p.append("ansible/roles/web/tasks/main.yml")()
	p.append("modules/site/roles/web/tasks/main.yml")()
	p.contains(terragrunt(0, "apply", "-auto-approve"), "0 added, 2 changed", "changed file roles/web/tasks/main.yml.")
	p.wantRunCount("web-1", 4)

	p.remove(p.dir)
	p.dir = first
	terragrunt(0, "destroy", "-auto-approve")
	p.wantRunCount("web-1", 5)
}

func TestAccCheckouts_aColleagueWithTheSameFilesPlansNothing(t *testing.T) {
	p := newProject(t, "web-1")
	const role = "/.ansible/roles/web/tasks/main.yml"
	p.write(p.home+role, `- debug: {msg: "{{ lookup('env', 'HOME') }} {{ lookup('env', 'USER') }}"}`)
	p.write("site.yml", "- {hosts: all, gather_facts: false, roles: [web]}")
	program, err := exec.LookPath("ansible-playbook")
	must(t, errors.Join(err, os.Mkdir(p.home+"/bin", 0o755), os.Symlink(program, p.home+"/bin/ansible-playbook")))
	p.env = []string{"USER=one", "PATH=" + p.home + "/bin:" + os.Getenv("PATH")}
	p.site("")
	p.apply()

	p.remove(p.home + "/bin")
	must(t, os.Rename(p.home, p.home+"-two"))
	p.home, p.env = p.home+"-two", []string{"USER=two"}
	p.nextJob()
	p.planEmpty()
	p.edit(p.home+role, func() { p.planReruns(site, `"~`+role+`"`) })
}

func TestAccCheckouts_temporaryDirectoryOfAMac(t *testing.T) {
	p := newProject(t, "web-1")
	link := filepath.Dir(p.tmp) + "/"
	link += strings.Repeat("T", 48-len(link))
	must(t, os.Symlink(p.tmp, link))
	p.env = []string{"TMPDIR=" + link + "/"}
	p.write("site.yml", recordingPlaybook)
	p.site(`secret_vars_wo = { token = "write-only" }`)
	p.apply()
	p.planEmpty()
	p.lacks(p.memory(), "tf-ansible-")
}
