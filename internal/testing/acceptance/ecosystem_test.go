package acceptance

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
)

// outerPlaybook applies the project, and records what the module reports. The %s is more keywords for its task.
const outerPlaybook = `
- hosts: localhost
  gather_facts: false
  tags: outer
  tasks:
    - community.general.terraform:
        project_path: "{{ project }}"
        binary_path: "{{ cli }}"
      register: applied
      %s
    - copy:
        dest: "{{ playbook_dir }}/report.json"
        content: "{{ {'changed': applied.changed, 'outputs': applied.outputs, 'stdout': applied.stdout} | to_json }}"
      check_mode: false
`

// driver is a playbook in a directory of its own, whose settings would each break a run that inherited them.
type driver struct {
	*project
	outer string
}

func newDriver(t *testing.T, keywords string) driver {
	t.Helper()
	p := newProject(t, "web-1")
	p.write("ansible.cfg", "[defaults]\nforks = 7\n")
	p.write("site.yml",
		play(recordRun, `{set_stats: {data: {forks: "{{ ansible_forks | int }}", hosts: "{{ groups.all }}"}}}`))
	p.site("")
	p.write("outputs.tf", `output "seen" { value = ansible_run.site.outputs }`)

	d := driver{p, filepath.Join(p.home, "outer")}
	p.write(d.outer+"/deploy.yml", fmt.Sprintf(outerPlaybook, keywords))
	p.write(d.outer+"/outer.cfg", "[defaults]\nforks = 9\n")
	p.write(d.outer+"/hosts.ini", "stranger.invalid\n")
	p.write(d.outer+"/password", "of-the-outer-vault\n")
	return d
}

// deploy runs the playbook, and returns the module's report.
func (d driver) deploy(args ...string) map[string]any {
	d.t.Helper()
	binary, err := exec.LookPath(cli)
	must(d.t, err)
	cmd, out := d.command("ansible-playbook",
		append([]string{"deploy.yml", "-e", fmt.Sprintf(`{"project": %q, "cli": %q}`, d.dir, binary)}, args...)...)
	cmd.Dir, cmd.Env = d.outer, append(cmd.Env,
		"ANSIBLE_CONFIG="+d.outer+"/outer.cfg", "ANSIBLE_INVENTORY=hosts.ini", "ANSIBLE_RUN_TAGS=outer",
		"ANSIBLE_SKIP_TAGS=untagged",
		"ANSIBLE_STDOUT_CALLBACK=minimal", "ANSIBLE_CALLBACKS_ENABLED=junit", "JUNIT_OUTPUT_DIR=junit",
		"ANSIBLE_LOG_PATH="+d.outer+"/outer.log",
		"ANSIBLE_VAULT_PASSWORD_FILE=password", "ANSIBLE_FORKS=3", "ANSIBLE_REMOTE_USER=nobody",
		"ANSIBLE_FORCE_COLOR=true",
		// Ansible finds the home directory in the user database.
		"ANSIBLE_ASYNC_DIR="+d.outer+"/async", "ANSIBLE_REMOTE_TMP="+d.outer+"/tmp",
	)
	if err := cmd.Run(); err != nil {
		d.t.Fatalf("%v\n%s\n%s", err, out, d.logs())
	}
	return decodeJSON(d.t, d.read(d.outer+"/report.json")).(map[string]any)
}

func (d driver) wantDeployed(report map[string]any, changed bool) {
	d.t.Helper()
	if report["changed"] != changed {
		d.t.Errorf("changed = %v, want %v\n%s", report["changed"], changed, report["stdout"])
	}
	d.contains(equalJSON{report["outputs"]}.String(), `"hosts":["web-1"]`)
	d.contains(fmt.Sprint(report["outputs"]), "forks:7")
	d.wantRuns("web-1", "ran")
}

func TestAccEcosystem_aPlaybookPlansAndAppliesAProject(t *testing.T) {
	d := newDriver(t, "")
	d.contains(fmt.Sprint(d.deploy("--check")["stdout"]), "ansible_run.site will be created")
	d.wantRuns("web-1")
	d.wantDeployed(d.deploy(), true)
	d.wantDeployed(d.deploy(), false)
	d.lacks(d.read(d.outer+"/outer.log"), "echo ran")
}

func TestAccEcosystem_anAsyncTaskKeepsItsSettingsToItselfToo(t *testing.T) {
	d := newDriver(t, "async: 300\n      poll: 1")
	d.wantDeployed(d.deploy(), true)
}

func TestAccEcosystem_oneStatesOutputsFeedAnothersRun(t *testing.T) {
	app := newExample(t, "remote-state", "web-1", "web-2")
	copied := *app.project
	machines := example{&copied}
	machines.dir, app.dir = app.path("machines"), app.path("app")

	machines.setHosts("web", "web-1")
	machines.apply()
	app.apply()
	app.wantFile("web-1", "app.conf", "port=8080\n")
	app.wantFile("web-2", "app.conf", "")
	app.planEmpty()

	machines.setHosts("web", "web-1", "web-2")
	machines.apply("-var=http_port=9090")
	app.apply()
	app.wantFile("web-1", "app.conf", "port=9090\n")
	app.wantFile("web-2", "app.conf", "port=9090\n")
}
