package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// failsInMidTask does something to web-2 while a task runs on it, and wants an error that names the host.
func (p *project) failsInMidTask(transport string, fault func()) {
	p.write("provider.tf", `provider "ansible" { transport = "`+transport+`" }`)
	p.write("site.yml", play(`{name: Work, shell: 'echo work >> "$LAB_DIR/runs"; test $LAB_HOST = web-1 || sleep 300'}`,
		recordRun))
	// The user's keepalive beats ours, which would take a minute.
	p.site(`group_vars = { all = { ansible_ssh_extra_args = "-o ServerAliveInterval=3" } }`)
	cmd, out := p.startApply()
	p.awaitFile("web-2", "runs")
	fault()
	if cmd.Wait() == nil {
		p.t.Fatal("the apply succeeded:\n", out)
	}
	p.contains(out.String(), "Playbook failed on 1 of 2 hosts", `web-2: unreachable in task "Work"`, "web-1 finished")
	p.wantRuns("web-1", "work", "ran")
	p.wantRuns("web-2", "work")
	p.wantNothingLeft()
}

func TestAccFault_sshdKilledOrFrozenInMidTask(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"auto", "stock"} {
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
			t.Run(transport+"/"+signal.String(), func(t *testing.T) {
				p := newProject(t, "web-1", "web-2")
				p.failsInMidTask(transport, func() { must(t, p.hosts["web-2"].Signal(signal)) })
			})
		}
	}
}

func TestAccFault_unusableLogFolderLosesNoResult(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(recordRun, `{set_stats: {data: {a: 1}}}`))
	p.write("provider.tf", `provider "ansible" { log_dir = "site.yml/logs" }`)
	p.site("")
	p.contains(p.apply(), "The run's log is missing or incomplete", "log_dir")
	p.checkState(p.has(site, "outputs", `{"a":1}`), p.has(site, "log_file", `null`))
	p.planEmpty()
}

func TestAccFault_hugeOutputLeavesStateAndErrorSmall(t *testing.T) {
	p := newProject(t, "web-1")
	// The result of a failed command with 50 MB of output. Ansible's own command module takes half a minute to read as
	// much.
	p.write("library/long_output.py", `#!/usr/bin/python3
from ansible.module_utils.basic import AnsibleModule
lines = [",".join(map(str, range(1, 201)))] * 72500 + ["the-cause"]
AnsibleModule({}).fail_json(msg="non-zero return code", rc=1, stdout="\n".join(lines), stderr="")
`)
	p.write("site.yml", play(`{copy: {content: "{{ big }}", dest: "{{ dir }}/big"}}`, `{long_output: {}}`))
	p.write("big", strings.Repeat("0123456789", 100_000))
	p.site(`secret_vars_wo = { big = file("big") }` + "\nextra_vars = { dir = local.hosts.web-1.dir }")
	out := p.applyFails("exit status 1", "the-cause")
	_, diagnostic, _ := strings.Cut(out, "Error: ")
	if state := p.read("terraform.tfstate"); len(diagnostic) > 10_000 || len(state) > 100_000 {
		t.Errorf("the error has %d bytes and state %d", len(diagnostic), len(state))
	}
	if onHost(p.hosts["web-1"], "big") != p.read("big") {
		t.Error("the 1 MB variable did not arrive whole")
	}
}

func TestAccFault_outputsPastTheLimitAreRefusedAndNeverCut(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.site("")
	p.write("site.yml", play(`{set_stats: {data: {big: "{{ 'x' * 5000000 }}"}}}`))
	p.applyFails(`the output 'big' is over the limit of 4 MB`)
	p.write("site.yml", play(`{set_stats: {data: {big: "{{ 'x' * 3000000 }}"}, per_host: true}}`))
	p.applyFails("outputs are too large", "the limit is 4 MB")
}

func TestAccCore_promptsAreErrorsAndNeverHang(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", strings.Replace(recordingPlaybook, "  tasks",
		"  vars_prompt: [{name: fine, default: x}, {name: note}]\n  tasks", 1))
	p.site("")
	p.applyFails(`vars_prompt asks for "note"`, "extra_vars")
	p.site(`extra_vars = { note = "given" }`)
	p.apply()
	p.write("site.yml", play(`{pause: {seconds: 1}}`, `{pause: {}, when: false}`,
		`{name: Confirm, pause: {prompt: Sure}}`, recordRun))
	p.applyFails(`the task "Confirm" (site.yml:6) pauses for an answer`)
	p.write("site.yml", recordingPlaybook)
	for _, arg := range []string{"--ask-become-pass", "--ask-vault-pass", "--step", "-K"} {
		p.site(`extra_args = ["` + arg + `"]`)
		p.planFails(arg, "nobody can answer")
	}
	p.wantRuns("web-1", "given")
	p.wantNothingLeft()
}

func TestAccFault_unusualEnvironmentsWork(t *testing.T) {
	p := newProject(t, "web-1")
	odd := filepath.Join(p.lab.Dir, strings.Repeat("long ", 25)+"é%h'$x")
	must(t, os.Mkdir(odd, 0o755))
	p.write("site.yml", play(`{copy: {content: "{{ text }}", dest: "{{ dir }}/got"}}`))
	for i, c := range []struct {
		env   []string
		shell string
	}{
		{env: []string{"LANG=", "LC_ALL=C"}, shell: "unset HOME XDG_CACHE_HOME; umask 000;"},
		{env: []string{"LANG=xx_YY.ISO-8859-1", "LC_ALL=xx_YY.ISO-8859-1"}, shell: "trap '' INT CHLD PIPE;"},
		// Terraform's own socket would not fit there either.
		{env: []string{
			"TMPDIR=" + odd, "PLUGIN_UNIX_SOCKET_DIR=" + p.tmp, "TF_DATA_DIR=" + odd, "XDG_CACHE_HOME=" + odd,
		}},
		{env: []string{"HOME=/dev/null/nowhere", ownCache}, shell: "umask 077; exec <&-;"},
		{env: []string{"ANSIBLE_STDOUT_CALLBACK=oneline", "ANSIBLE_FORCE_COLOR=1", "ANSIBLE_INVENTORY=/nowhere", "ANSIBLE_INVENTORY_ENABLED=host_list",
			"ANSIBLE_VARS_ENABLED=", "ANSIBLE_CALLBACK_PLUGINS=/nowhere", "ANSIBLE_ASK_PASS=1", "ANSIBLE_STRATEGY=free",
			"ANSIBLE_SSH_ARGS=-q",
			"ANSIBLE_HASH_BEHAVIOUR=merge", "ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS=always",
			"ANSIBLE_RUN_VARS_PLUGINS=start"}},
	} {
		text := fmt.Sprint("日本語 ", i)
		p.site(`group_vars = { web = { text = "` + text + `", dir = local.hosts.web-1.dir } }`)
		p.env = c.env
		p.exec("sh", "-c", c.shell+` exec "$0" apply -no-color -auto-approve`, cli)
		p.wantFile("web-1", "got", text)
	}
	p.env = nil
	p.write("ansible.cfg", "[defaults\n")
	p.applyFails("ansible.cfg")
	p.write("ansible.cfg", "")
	p.site(`environment = { ANSIBLE_SSH_EXECUTABLE = "no-such-ssh" }` + "\nextra_vars = { text = 1, dir = 1 }")
	p.applyFails("no-such-ssh cannot be run")
}

func TestAccFault_textStaysText(t *testing.T) {
	p := newProject(t, "web-1")
	const dir = `-odd, "dir" 100%h's é`
	key := p.path(dir + "/key")
	p.write(key, p.lab.Key.Private)
	p.write(dir+"/-site.yml", "\uFEFF"+strings.ReplaceAll(play(
		saveJSON("got", "[inventory_hostname, group_names, value, groups.other]"),
		`{name: "Tâche", shell: "printf '\\033]0;title\\007\\033[2Jboo\\r' >&2; false"}`,
	)+"  tags: [\"-t'%\"]", "\n", "\r\n"))
	p.write(dir+"/-vars.yml", "\uFEFFvalue: café\r\n")
	p.write(dir+"/-hosts", "[other]\r\nélan")
	p.config(fmt.Sprintf(`
locals { dir = %q }
resource "ansible_run" "site" {
  name            = "../\u001b[2J"
  playbook        = "${local.dir}/-site.yml"
  var_files       = ["${local.dir}/-vars.yml"]
  inventory_files = ["${local.dir}/-hosts"]
  tags            = ["-t'%%"]
  limit           = ["it's\"100%%h"]
  host {
    name    = "it's\"100%%h"
    address = local.hosts.web-1.address
    port    = local.hosts.web-1.port
    groups  = ["a'b%%"]
  }
  ssh {
    user             = local.user
    private_key_file = "${local.dir}/key"
  }
}`, dir))
	_, diagnostic, _ := strings.Cut(p.applyFails(`task "Tâche"`, "boo"), "Error: ")
	p.wantJSON("web-1", "got", `["it's\"100%h",["a'b%"],"café",["élan"]]`)
	if everything := diagnostic + filesUnder(p.path(".terraform")); strings.ContainsAny(everything, "\x1b\x07\r") {
		t.Errorf("a control character got through: %q", everything)
	}

	// An address from a file is no option either.
	p.write("site.yml", recordingPlaybook)
	p.config(`
resource "ansible_run" "site" {
  playbook  = "site.yml"
  inventory = "a ansible_host='-oProxyCommand=touch pwned'"
}`)
	p.applyFails("is not a host name or an IP address")
}

func TestAccFault_oneBadHostInTwenty(t *testing.T) {
	p := newProject(t)
	for i := range 20 {
		p.addHost(fmt.Sprintf("web-%02d", i), lab.Options{})
	}
	p.write("site.yml", eventPlaybook)
	p.breakHost("web-13")
	p.site("")
	p.applyFails("Playbook failed on 1 of 20 hosts", "web-13: task",
		"web-00, web-01, web-02, web-03 and 15 more finished")
	for name := range p.hosts {
		p.wantRuns(name, "create")
	}
}
