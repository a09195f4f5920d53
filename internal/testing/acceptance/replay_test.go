package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// replay runs a replay's script from another directory, without a control socket that would outlive the test.
func (p *project) replay(script string, args ...string) (string, int) {
	p.t.Helper()
	elsewhere := *p
	elsewhere.dir = p.home
	elsewhere.env = []string{"ANSIBLE_SSH_ARGS=-o ControlMaster=no", "ANSIBLE_PIPELINING=true"}
	return elsewhere.try(p.path(script), args...)
}

func TestAccCore_replayRepeatsAFailedRunWithPlainAnsibleAndNoSecrets(t *testing.T) {
	const dir, script = "it's 100% débug", "it's 100% débug/site/run.sh"
	p := newProject(t, "web-1")
	web, bastion := p.hosts["web-1"], p.addHost("bastion", lab.Options{Config: []string{"MaxSessions 0"}})
	p.write("group_vars/all.yml", "colour: from-the-file\n")
	// With --start-at-task, ansible-core 2.20.3 skips the rest of the task's block, so the last task has its own.
	p.write("site.yml", play(recordRun, `{name: Check, raw: 'test -e "$LAB_DIR/repaired"'}`,
		`{block: [{copy: {content: "{{ colour }} {{ braces }} {{ token | default('none') }} {{ terraform_run.event }}", dest: "`+web.Dir+`/values"}}]}`))
	p.config(fmt.Sprintf(`
resource "ansible_run" "site" {
  playbook        = "site.yml"
  hosts           = { web-1 = { address = local.hosts.web-1.address, variables = { url = "db://hunter2-marker@db" } } }
  group_vars      = { all = { colour = "from-terraform" } }
  extra_vars      = { braces = "{{ literal }}" }
  secret_vars     = { token = "hunter2-marker" }
  vault_passwords = { prod = "hunter2-vault" }
  ssh {
    user        = local.user
    port        = local.hosts.web-1.port
    private_key = local.key
    bastion {
      address = %q
      port    = %d
    }
  }
}`, bastion.Address, bastion.Port))
	p.env = append(p.env, "TF_ANSIBLE_REPLAY="+dir)
	p.applyFails("Playbook failed", "TF_ANSIBLE_REPLAY", `débug/site/run.sh' --start-at-task Check`)
	p.lacks(p.exec("grep", "-r", "", dir), "hunter2", "PRIVATE KEY")
	p.contains(p.read(dir+"/site/ssh/known_hosts"), web.HostKey)

	p.write(filepath.Join(web.Dir, "repaired"), "")
	logins := bastion.Logins()
	out, status := p.replay(script, "--start-at-task", "Check", "--private-key", p.lab.KeyFile)
	if status != 0 || bastion.Logins() == logins {
		t.Fatalf("exit status %d, and %d logins to the bastion\n%s", status, bastion.Logins()-logins, out)
	}
	p.contains(out, "Left out", "token of secret_vars", "url of web-1", "ssh.private_key", "vault password prod",
		"PLAY RECAP")
	p.wantFile("web-1", "values", "from-terraform {{ literal }} none create")
	p.wantRuns("web-1", "ran")

	p.write(dir+"/site/ssh/known_hosts", strings.Replace(p.read(dir+"/site/ssh/known_hosts"), web.HostKey,
		bastion.HostKey, 1))
	out, _ = p.replay(script, "--private-key", p.lab.KeyFile)
	p.contains(out, "Host key verification failed")
	p.wantRuns("web-1", "ran")
}

func TestAccReplay_hasInlinePlaybooksOtherInventoriesAndRequirements(t *testing.T) {
	p := newProject(t)
	p.write("ansible.cfg", "[defaults]\ninventory = first hosts.ini,second.ini\nroles_path = "+
		"own-roles\n[inventory]\nenable_plugins = ini\n")
	p.write("first hosts.ini", "a ansible_connection=local\n")
	p.write("second.ini", "b ansible_connection=local\n")
	p.write("own-roles/own/tasks/main.yml",
		"- debug: {msg: \"own role on {{ groups.all | join('+') }}, {{ lookup('file', 'beside.txt') }}\"}\n")
	p.write("beside.txt", "beside the playbook")
	p.write("source/fetched/meta/main.yml", "dependencies: []\n")
	p.write("source/fetched/tasks/main.yml", "- debug: {msg: \"fetched role in {{ lookup('env', 'REGION') }}\"}\n")
	p.exec("tar", "-czf", "fetched.tar.gz", "-C", "source", "fetched")
	p.write("requirements.yml", "roles:\n  - {name: fetched, src: "+p.path("fetched.tar.gz")+"}\n")
	p.config(`
resource "ansible_run" "site" {
  count                    = 2
  name                     = "../web"
  playbook_content         = "[{hosts: all, gather_facts: false, roles: [own, fetched]}]"
  inventory                = "c ansible_connection=local\n"
  use_configured_inventory = true
  requirements_file        = "requirements.yml"
  environment              = { REGION = "the $(north)" }
}`)
	p.env = append(p.env, "TF_ANSIBLE_REPLAY=site.yml")
	p.write("site.yml", "")
	p.planFails("TF_ANSIBLE_REPLAY", "not a directory")

	p.env = append(p.env, "TF_ANSIBLE_REPLAY=replay")
	p.apply()
	scripts, _ := filepath.Glob(p.path("replay/*/run.sh"))
	if len(scripts) != 2 {
		t.Fatalf("two runs of one name left %q", scripts)
	}
	before, _ := os.ReadDir(p.dir)
	out, status := p.replay(scripts[1])
	p.contains(out, "own role on a+b+c, beside the playbook", "fetched role in the $(north)")
	if after, _ := os.ReadDir(p.dir); status != 0 || len(after) != len(before) {
		t.Errorf("exit status %d; the project held %v, and now holds %v", status, before, after)
	}
	p.planEmpty()
}

// withReplay runs a command line in another directory, after sourcing a replay's env.sh twice.
func (p *project) withReplay(dir, command string) string {
	p.t.Helper()
	out, status := p.replay("/bin/sh", "-c", `. "$0" && . "$0" && `+command, p.path(dir+"/env.sh"))
	if status != 0 {
		p.t.Fatalf("%s: exit status %d\n%s", command, status, out)
	}
	return out
}

func TestAccReplay_aPlanGivesPlainAnsibleTheHostsOfAFailedRun(t *testing.T) {
	const dir = `my "own" replay's`
	p := newProject(t, "web-1", "web-2")
	p.write("requirements.yml", p.requirements())
	p.write("group_vars/web.yml", "colour: blue")
	p.write("site.yml", play(recordRun, `{raw: 'test ! -e "$LAB_DIR/broken"'}`))
	p.write("other.yml", plays("hosts: web-2, roles: [fetched]"))
	p.siteWithSSH("user = local.user\nprivate_key_file = local.key_file", "",
		"limit = [\"web-1\"]\nrequirements_file = \"requirements.yml\"\nsecret_vars = { token = \"hunter2-marker\" }\n")
	repair := p.breakHost("web-1")
	p.applyFails("plan with TF_ANSIBLE_REPLAY")
	repair()

	p.env = []string{"TF_ANSIBLE_REPLAY=" + dir}
	p.planChanges()
	p.wantRuns("web-1", "ran")
	p.contains(p.read(dir+"/site/ssh/known_hosts"), p.hosts["web-1"].HostKey)
	out := p.withReplay(dir+"/site", "ansible web -m ping && ansible-inventory --host web-1 && ansible-playbook "+
		p.path("other.yml"))
	p.contains(out, "web-1 | SUCCESS", "web-2 | SUCCESS", `"colour": "blue"`, "token of secret_vars")
	if out, status := p.replay(dir + "/site/run.sh"); status != 0 {
		t.Fatal(out)
	}
	p.wantRuns("web-1", "ran", "ran")
	p.wantRuns("web-2", "role")
	p.lacks(filesUnder(p.path(dir)), "hunter2", "PRIVATE KEY")

	p.env = []string{"TF_ANSIBLE_REPLAY=a,b"}
	p.planFails("Invalid TF_ANSIBLE_REPLAY", "comma")
}
