package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// plays is a playbook of plays without facts, each given as the inside of a YAML mapping.
func plays(each ...string) string {
	return "- {gather_facts: false, " + strings.Join(each, "}\n- {gather_facts: false, ") + "}\n"
}

// manyHosts configures a run of site.yml on hosts that are never connected to.
func (p *project) manyHosts(count int, attributes string) {
	p.config(fmt.Sprintf(`
resource "ansible_run" "site" {
  playbook = "site.yml"
  hosts    = { for n in range(%d) : "h${n}" => {} }
  %s
}`, count, attributes))
}

// applyUnder applies with a limit on open files, as ulimit takes it.
func (p *project) applyUnder(limit string) (string, int) {
	return p.try("sh", "-c", "ulimit "+limit+`; exec "$0" apply -no-color -auto-approve`, cli)
}

func TestAccCore_limitOnOpenFilesNeverDropsATask(t *testing.T) {
	p := newProject(t)
	p.env = []string{"GOMAXPROCS=8"}
	p.write("site.yml", play(`{debug: {msg: one}}`))
	for i, c := range []struct{ limit, forks string }{{"-Sn 64", "30"}, {"-n 96", "null"}} {
		p.manyHosts(30, fmt.Sprintf("forks = %s\ntriggers = %d", c.forks, i))
		if out, status := p.applyUnder(c.limit); status != 0 {
			t.Fatalf("ulimit %s with forks = %s:\n%s", c.limit, c.forks, brief(out))
		}
		p.contains(p.logs(), "DONE: 30 hosts ok")
	}

	p.manyHosts(30, "forks = 30\ntriggers = 2")
	if out, status := p.applyUnder("-n 64"); status == 0 {
		t.Fatalf("the apply succeeded:\n%s", p.logs())
	} else if !containsText(out, "open files") {
		t.Errorf("the error does not give the cause:\n%s", brief(out))
	}
	p.planReruns(site, "unfinished host h0, h1")
}

func TestAccCore_ansibleThatStopsReadingResultsDoesNotHang(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("action_plugins/garble.py", `
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

class Unreadable:
    def __reduce__(self):
        return int, ("no number",)

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        Display()._final_q.put(Unreadable())
        return {}
`)
	p.write("site.yml", play(`{garble: {}}`))
	p.site("")
	p.applyFails("can no longer read the results of its tasks", "ValueError")
	p.wantNothingLeft()
}

func TestAccCore_runWithoutARecapOrAWorkingCallbackFails(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.site("allow_no_hosts = true\nextra_args = [\"--list-tasks\"]")
	p.applyFails("Playbook did not run to its end", "Ansible ended without its recap")

	// This stands for an ansible-core in which a function that the callback calls has moved.
	p.write("vars_plugins/moved.py", `
from ansible.executor.stats import AggregateStats
from ansible.plugins.vars import BaseVarsPlugin

AggregateStats.summarize = None

class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader, path, entities):
        return {}
`)
	p.site("allow_no_hosts = true")
	p.applyFails("does not work with ansible-core 2.", "v2_runner_on_ok failed with TypeError")
}

func TestAccCore_healthyRunsOfEveryShapeSucceed(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("more.yml", `[{debug: {msg: "{{ item | default(0) }}"}}, {meta: noop}]`)
	p.write("roles/r/tasks/main.yml", `[{debug: {msg: role}, changed_when: true, notify: topic}]`)
	p.write("roles/r/handlers/main.yml", `[{include_tasks: "{{ playbook_dir }}/more.yml", listen: topic}]`)
	p.script("no-route", "#!/bin/sh\nexit 255\n")
	const tasks = `tasks: [{include_tasks: more.yml, loop: [1, 2]}, {include_role: {name: r}}, {meta: flush_handlers},
	  {fail: {}, ignore_errors: true}, {block: [{fail: {}}], rescue: [{debug: {}}], always: [{debug: {}}]},
	  {raw: "true", delegate_to: nowhere, ignore_unreachable: true, vars: {ansible_ssh_executable: ./no-route}},
	  {debug: {}, run_once: true}, {meta: end_host, when: "inventory_hostname == 'web-1'"}, {debug: {}, when: false}]`
	p.write("site.yml", strings.ReplaceAll(plays(
		"hosts: all, "+tasks, "hosts: all, strategy: free, "+tasks, "hosts: nobody, tasks: [{debug: {}}]",
		"hosts: all, serial: 1, tasks: [{meta: refresh_inventory}, {meta: end_play}, {fail: {}}]",
		"hosts: all, serial: 1, tasks: [{meta: end_batch}, {fail: {}}]",
		"hosts: localhost, tasks: [{add_host: {name: late}}]", "hosts: late, tasks: [{debug: {}}]",
		"hosts: web, tasks: ["+recordRun+"]",
	), "\t", " "))
	p.siteWithSSH(login+`wait_timeout = "0s"`, "", "")
	p.apply()
	p.wantRuns("web-1", "ran")
	p.wantRuns("web-2", "ran")
	p.checkState(p.has(site, "pending_handlers", `{}`))
	p.planEmpty()
}

func TestAccCore_partialRunGivesWhatAWholeRunWould(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", plays(
		"hosts: web, tasks: ["+saveJSON("seen", "query('inventory_hostnames', 'web')")+
			", {add_host: {name: x, groups: late}}]",
		`hosts: late, tasks: [{assert: {that: "not broken"}}]`,
	))
	const changed = "rerun_hosts = \"changed\"\nignore_vars = [\"broken\"]\n"
	p.site(changed + "extra_vars = { broken = false }")
	p.apply()

	// The host from add_host fails, and only a run on web-2 brings it back.
	p.addHost("web-2", lab.Options{})
	p.site(changed + "extra_vars = { broken = true }")
	p.applyFails("x: task")
	p.wantJSON("web-2", "seen", `["web-1","web-2"]`)
	p.applyFails("x: task")
	p.site(changed + "extra_vars = { broken = false }")
	p.apply()
	p.wantJSON("web-1", "seen", `["web-1"]`)
	p.planEmpty()
}

func TestAccCore_teardownReachesEveryHostWhateverThePlayAndTheTagsSay(t *testing.T) {
	p := newProject(t, "web-1", "web-2", "web-3")
	record := func(note string) string { return `raw: 'echo ` + note + ` >> "$LAB_DIR/runs"'` }
	p.write("ansible.cfg", "[tags]\nrun = base\nskip = app\n")
	p.write("site.yml", play("{"+record("base")+", tags: base}", "{"+record("app")+", tags: app}"))
	p.write("down.yml", plays(
		"hosts: all, any_errors_fatal: true, tasks: [{"+record("once")+
			", run_once: true}, {raw: 'true', delegate_to: web-1}, {"+record("down")+"}]",
		"hosts: all, serial: 1, max_fail_percentage: 0, tasks: [{"+record("end")+"}]",
	))
	p.site("tags = [\"app\"]\nskip_tags = [\"other\"]\nextra_args = [\"--skip-tags=untagged\"]\non_destroy { " +
		"playbook = \"down.yml\" }")
	p.apply()

	// A host that answers is not gone, even if it does not let us in.
	must(t, p.hosts["web-1"].Authorize())
	p.contains(p.expect(1, "destroy", "-auto-approve"), "web-1, which is not gone", "The resource stays in state")
	must(t, p.hosts["web-1"].Stop())
	p.contains(p.destroy(), "Some hosts could not be reached", "1 destroyed")
	p.wantRuns("web-2", "app", "once", "once", "down", "end")
	p.wantRuns("web-3", "app", "down", "end")
}

func TestAccRun_nothingRunsOnProviderSettingsThatAreUnknown(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(`{raw: 'echo {{ note }} >> "$LAB_DIR/runs"', check_mode: false}`))
	p.write("provider.tf", `
resource "terraform_data" "token" { input = "from-provider" }
provider "ansible" { secret_vars = { note = terraform_data.token.output } }`)
	block := func(kind, more string) {
		p.config(kind + " \"ansible_run\" \"site\" {\n  playbook = \"site.yml\"\n  " + more + "\n  LAB\n}\n")
	}
	for _, kind := range []string{"data", "ephemeral"} {
		block(kind, "")
		p.planFails("the provider's secret_vars will be known only after apply", "depends_on")
	}
	p.wantRuns("web-1")
	block("data", "depends_on = [terraform_data.token]")
	p.apply()
	p.wantRuns("web-1", "from-provider")
}

func TestAccCore_previewLeavesOutDiffsThatHoldSecrets(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("pass", "open sesame\n")
	p.write("vault.yml", "password: Vaulted-7731\n")
	p.exec("ansible-vault", "encrypt", "--vault-password-file", "pass", "vault.yml")
	file := func(name, content string) string {
		return `{name: ` + name + `, copy: {content: "` + content + `\n", dest: "{{ dir }}/` + name + `"}}`
	}
	configure := func(number string, tasks ...string) {
		p.write("site.yml", play(append(tasks, file("plain", "plain-"+number))...))
		p.site(`preview = true
  vault_password_file = "pass"
  extra_vars  = { dir = local.hosts.web-1.dir }
  secret_vars = { token = join("-", ["tok", "` + number + `"]) }`)
	}
	configure("1111", file("current", "{{ token }}"), file("earlier", "{{ token }}"))
	p.apply()
	configure("2222", file("current", "{{ token }}"), file("earlier", "near-1"), `{include_vars: vault.yml}`,
		file("vaulted", "near-2 {{ password }}"))
	plan := p.contains(p.planChanges(), "+plain-2222", "/earlier The changes are not shown",
		"/vaulted The changes are not shown")
	p.lacks(plan+p.logs(), "tok-1111", "tok-2222", "Vaulted-7731", "near-1", "near-2")
}
