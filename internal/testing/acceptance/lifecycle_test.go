package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// requirements makes a role in a git repository and a collection in a tarball, and returns a file that lists them.
func (p *project) requirements() string {
	sources := filepath.Join(p.lab.Dir, "sources")
	p.write(sources+"/role/tasks/main.yml", `- raw: echo role >> "$LAB_DIR/runs"`)
	p.write(sources+"/role/meta/main.yml", "galaxy_info: {}")
	p.exec("sh", "-c",
		`cd "$0/role" && git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm role`,
		sources)
	p.exec("git", "clone", "--quiet", "--bare", sources+"/role", sources+"/bare") // A container is never sent .git.
	p.write(sources+
		"/tools/galaxy.yml", "{namespace: lab, name: tools, version: 1.0.0, readme: README.md, authors: [tests]}")
	p.write(sources+"/tools/README.md", "")
	p.write(sources+"/tools/roles/inner/tasks/main.yml", `- raw: echo collection >> "$LAB_DIR/runs"`)
	p.exec("ansible-galaxy", "collection", "build", sources+"/tools", "--output-path", sources)
	must(p.t, os.RemoveAll(filepath.Join(p.home, ".ansible")))
	return fmt.Sprintf("roles:\n  - {name: fetched, src: 'git+file://%[1]s/bare'}\ncollections:\n  - {name: "+
		"'%[1]s/lab-tools-1.0.0.tar.gz', type: file}\n", sources)
}

func TestAccCore_requirementsAreInstalledOnceOutsideTheHome(t *testing.T) {
	p := newProject(t, "a", "b")
	p.write("requirements.yml", p.requirements())
	p.write("ansible.cfg", "[defaults]\nroles_path = own\n")
	p.write("own/mine/tasks/main.yml", `- raw: echo mine >> "$LAB_DIR/runs"`)
	p.write("site.yml", "- hosts: all\n  gather_facts: false\n  roles: [fetched, lab.tools.inner, mine]\n")
	p.config(`
variable "again" { default = 0 }
resource "ansible_run" "site" {
  for_each          = local.hosts
  playbook          = "site.yml"
  requirements_file = "requirements.yml"
  limit             = [each.key]
  triggers          = var.again
  on_destroy { playbook = "site.yml" }
  LAB
}`)
	p.apply()
	p.wantRuns("a", "role", "collection", "mine")
	p.wantRuns("b", "role", "collection", "mine")
	installs := strings.Count(filesUnder(p.path(".terraform/ansible")), "installing the roles and collections")
	// Containers that start together share no lock. The apply without sources, below, shows that they fill the cache.
	if installs != 1 && (installs != 2 || !p.inContainer) {
		t.Errorf("%d installs, want 1", installs)
	}
	p.lacks(filesUnder(p.home), "LAB_DIR")
	p.planEmpty()

	sources := filepath.Join(p.lab.Dir, "sources")
	must(t, os.Rename(sources, sources+".offline"))
	p.apply("-var=again=1")
	p.remove(".terraform")
	p.planEmpty("-var=again=1")
	p.contains(p.expect(1, "destroy", "-auto-approve"), "Teardown: Requirements could not be installed")
	must(t, os.Rename(sources+".offline", sources))
	p.destroy()
	p.wantRunCount("a", 9)
}

func TestAccCore_vaultPasswordsFromEverySource(t *testing.T) {
	p := newProject(t, "web-1")
	passwords := map[string]string{
		"value": "it's {{ a }} $HOME", "wo": "say \"hi\"\n日本語", "provider": `C:\new\temp`, "default": "two words",
	}
	encrypt := func(id string, args ...string) string {
		p.write(p.home+"/"+id, passwords[id])
		cmd, _ := p.command("ansible-vault", append(args, "--vault-id", id+"@"+p.home+"/"+id)...)
		cmd.Stdout = nil
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	p.write("one.yml", "one: 1")
	p.write("group_vars/web.yml", "two: 2")
	encrypt("value", "encrypt", "one.yml")
	encrypt("wo", "encrypt", "group_vars/web.yml")
	p.write("host_vars/web-1.yml", encrypt("provider", "encrypt_string", "three", "--name", "three"))
	_, inline, _ := strings.Cut(encrypt("default", "encrypt_string", "four"), "\n")
	p.write("inline", strings.ReplaceAll(inline, " ", ""))
	p.write("password_file", passwords["default"]+"\r\n")
	p.write("site.yml", play(saveJSON("got", "[one, two, three ~ '', four ~ '']")))
	p.write("provider.tf", `provider "ansible" { vault_passwords = { provider = file("~/provider") } }`)
	configure := func(value string) {
		p.site(`var_files = ["one.yml"]
  extra_vars          = { four = { __ansible_vault = file("inline") } }
  vault_passwords     = { value = ` + value + ` }
  vault_passwords_wo  = { wo = file("~/wo") }
  vault_password_file = "password_file"`)
	}
	configure(`"wrong"`)
	p.applyFails("Decryption failed", "one.yml")
	configure(`file("~/value")`)
	p.apply()
	p.wantJSON("web-1", "got", `[1,2,"three","four"]`)
	p.write("password_file", "rotated")
	p.planEmpty()
}

func TestAccLifecycle_retriesGetPastAHeldLock(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(recordRun,
		`{shell: 'test $(wc -l < "$LAB_DIR/runs") -gt 3 || { echo "Could not get lock" >&2; exit 100; }'}`))
	p.site("retries = 1\nretry_delay = \"0s\"")
	p.applyFails("Could not get lock")
	p.wantRunCount("web-1", 2)
	p.site("retries = 5\nretry_delay = \"100ms\"")
	p.apply()
	p.wantRunCount("web-1", 4)
	p.contains(p.logs(), "Could not get lock", "Attempt 2 of 6 starts in 100ms")
	p.checkState(p.has(site, "status", `"changed"`), p.has(site, "failures", `[]`))
}

const restartAction = `
variable "token" {
  ephemeral = true
  default   = "hunter2-marker"
}
action "ansible_run" "restart" {
  config {
    playbook       = "restart.yml"
    secret_vars_wo = { token = var.token }
    secret_vars    = { other = "stored-marker" }
    LAB
  }
}
`

func TestAccAction_streamsEveryTaskMaskedAndFailsWithTheRun(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("restart.yml", eventPlaybook+
		"    - {name: Tell, debug: {msg: \"token {{ token }}\"}}\n    - {name: Last, ping: {}}\n")
	p.config(restartAction + `
resource "terraform_data" "machine" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.ansible_run.restart]
    }
  }
}`)
	out := p.contains(p.apply(), "[restart] PLAY all (web-1)", "raw: 1 changed", "Tell: web-1: token ********",
		"Last: 1 ok", "DONE: 1 host changed")
	p.lacks(out, "hunter2-marker", "stored-marker")
	p.planEmpty()
	p.breakHost("web-1")
	p.contains(p.expect(1, "apply", "-auto-approve", "-invoke=action.ansible_run.restart"),
		"Playbook failed on 1 of 1 host", "FAILED")
	p.wantRuns("web-1", "invoke", "invoke")
}

func TestAccAction_failsWhenInterrupted(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Ctrl-C", "SIGTERM", "kill Terraform"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "web-1")
			p.write("restart.yml", sleepingPlaybook)
			p.config(restartAction)
			cmd, out := p.startApply("-invoke=action.ansible_run.restart")
			p.awaitFile("web-1", "sleeping")
			interruptions[name].stop(p, cmd)
			p.wantNothingLeft()
			if cmd.Wait() == nil {
				t.Error("the apply succeeded:\n", out)
			}
			if interruptions[name].saved {
				p.lacks(p.contains(out.String(), "Playbook was interrupted"), "CRASH")
			}
		})
	}
}

func TestAccCore_dataSourceAndEphemeralResource(t *testing.T) {
	p := newProject(t, "web-1")
	dir := p.hosts["web-1"].Dir
	p.write("read.yml", play(recordRun, `{slurp: {src: "{{ path }}"}, register: file}`,
		`{set_stats: {data: {content: "{{ file.content | b64decode }}", event: "{{ terraform_run.event }}"}}, no_log: "{{ hide }}"}`))
	p.write("site.yml", play(`{raw: 'echo {{ token }} > "$LAB_DIR/delivered"'}`))
	// The files exist only once the machine does.
	p.config(`
resource "terraform_data" "machine" {
  input = local.hosts.web-1.dir
  provisioner "local-exec" { command = "printf 12.1 > ${self.input}/release; printf hunter%s-marker 2 > ${self.input}/token" }
}
data "ansible_run" "facts" {
  playbook   = "read.yml"
  extra_vars = { path = "${terraform_data.machine.output}/release", hide = false }
  LAB
}
ephemeral "ansible_run" "token" {
  playbook   = "read.yml"
  extra_vars = { path = "${terraform_data.machine.output}/token", hide = true }
  LAB
}
resource "ansible_run" "site" {
  playbook       = "site.yml"
  secret_vars_wo = { token = ephemeral.ansible_run.token.sensitive_outputs.content }
  LAB
}
output "facts" { value = data.ansible_run.facts.outputs }`)
	p.planChanges()
	if logins := p.hosts["web-1"].Logins(); logins != 0 {
		t.Errorf("%d logins during a plan with unknown inputs", logins)
	}
	p.applyPlan()
	p.wantFile("web-1", "delivered", "hunter2-marker\n")
	p.checkState(p.hasOutput("facts", `{"content":"12.1","event":"check"}`))
	p.planEmpty()
	p.lacks(filesUnder(p.dir), "hunter2-marker")
	p.wantRuns("web-1") // Check mode skips raw.

	p.write(dir+"/release", "13")
	p.write("main.tf", strings.Replace(p.read("main.tf"), "hide = false }", "hide = false }\ncheck_mode = false", 1))
	p.apply()
	p.wantRuns("web-1", "ran")
	p.checkState(p.hasOutput("facts", `{"content":"13","event":"invoke"}`))
}
