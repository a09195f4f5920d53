package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// saveJSON is a task that writes an expression's value to a file on its host.
func saveJSON(name, expression string) string {
	return fmt.Sprintf(`{raw: "printf %%s {{ (%s) | to_json | quote }} > \"$LAB_DIR/%s\""}`, expression, name)
}

// play is a playbook of one play on all hosts, without facts.
func play(tasks ...string) string {
	return "- hosts: all\n  gather_facts: false\n  tasks:\n    - " + strings.Join(tasks, "\n    - ") + "\n"
}

func TestAccCore_oneRunReachesEveryHostAndEachSeesTheInventory(t *testing.T) {
	p := newProject(t, "a", "b")
	p.write("peers.j2", "{{ ansible_facts.env.LAB_HOST }}:{% for h in groups['web'] %} {{ h }}={{ "+
		"hostvars[h].ansible_port }}{% endfor %} {{ ansible_connection }}\n")
	p.write("site.yml", `
- hosts: web
  tasks:
    - name: List the peers
      template: {src: peers.j2, dest: "{{ ansible_facts.env.LAB_DIR }}/peers"}
    - debug: {msg: never}
      when: false
`)
	p.config(`
resource "ansible_run" "site" {
  playbook = "site.yml"
  dynamic "host" {
    for_each = ["b", "a"]
    content {
      name    = host.value
      address = local.hosts[host.value].address
      port    = local.hosts[host.value].port
      user    = local.user
      groups  = ["web"]
    }
  }
  host { name = "untouched.invalid" }
  ssh { private_key_file = local.key_file }
}`)
	p.apply()
	peers := fmt.Sprintf(" b=%d a=%d ssh\n", p.hosts["b"].Port, p.hosts["a"].Port)
	p.wantFile("a", "peers", "a:"+peers)
	p.wantFile("b", "peers", "b:"+peers)
	p.checkState(
		p.has(site, "status", `"changed"`), p.has(site, "changed_tasks", `["List the peers"]`),
		p.has(site, "failures", `[]`),
		p.has(site, "results/a",
			`{"status":"changed","ok":2,"changed":1,"skipped":1,"failed":0,"unreachable":0,"rescued":0,"ignored":0}`),
		p.has(site, "results/untouched.invalid/status", `"not_run"`),
		p.has(site, "host_keys", fmt.Sprintf(`{"a":%q,"b":%q}`, p.hosts["a"].HostKey, p.hosts["b"].HostKey)),
		statecheck.ExpectKnownValue(site, tfjsonpath.New("ansible_version"),
			knownvalue.StringRegexp(regexp.MustCompile(`^2\.\d+`))),
		statecheck.ExpectKnownValue(site, tfjsonpath.New("finished_at"),
			knownvalue.StringRegexp(regexp.MustCompile(`^20.*Z$`))),
	)
	p.planEmpty()
	p.wantNothingLeft()
}

func TestAccCore_runsOnCreateAndOnChangeOnly(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.site(`extra_vars = { note = "one" }`)
	p.apply()
	p.planEmpty()
	p.apply()
	p.site(`extra_vars = { note = "two" }`)
	p.apply()
	p.write("other.yml", strings.Replace(recordingPlaybook, "echo ", "echo other-", 1))
	p.write("main.tf", strings.Replace(p.read("main.tf"), "site.yml", "other.yml", 1))
	p.apply()
	p.planEmpty()
	p.wantRuns("web-1", "one", "two", "other-two")
}

func TestAccCore_valuesKeepTheirTypesAndBytes(t *testing.T) {
	p := newProject(t, "web-1")
	const values = `[[1,"a"],{"a":{"b":null}},false,0,1.5,0.1,12345678901234567890,"007","0755","true","",[],{},null,
		"it's","say \"hi\"","two words"," padded ","C:\\new\\temp","$HOME","a\nb\n","日本語","a{{b","{% x","{# y","{{ 1 + 1 }}","[1, 2]"]`
	p.write("values.json", values)
	p.write("site.yml", play(saveJSON("got", "[on_host, on_group, on_all, extra, secret, templated]"),
		`{copy: {content: "{{ text }}", dest: "{{ dir }}/text"}}`))
	p.config(`
locals { values = jsondecode(file("values.json")) }
resource "ansible_run" "site" {
  playbook    = "site.yml"
  host_vars   = { web-1 = { on_host = local.values, dir = local.hosts.web-1.dir } }
  group_vars  = { web = { on_group = local.values, text = "a{{b {% x $HOME\n" }, all = { on_all = local.values } }
  extra_vars  = { extra = local.values, templated = { deep = [provider::ansible::jinja("{{ inventory_hostname }}!")] } }
  secret_vars = { secret = local.values }
  LAB
}`)
	p.apply()
	p.wantJSON("web-1", "got", "["+strings.Repeat(values+",", 5)+`{"deep":["web-1!"]}]`)
	p.wantFile("web-1", "text", "a{{b {% x $HOME\n")
	p.planEmpty()
}

func TestAccCore_outputsAreTypedAndFreshInTheSameApply(t *testing.T) {
	p := newProject(t, "web-1", "web-2", "web-3")
	p.write("site.yml", play(
		`{set_stats: {data: {version: "{{ release }}", ready: true, join: {token: {id: abc, ttl: 60, none: null}, "by": {}}, ports: [80, "443"]}}}`,
		`{set_stats: {data: {join: {by: "{{ {inventory_hostname: true} }}"}}}}`,
		`{set_stats: {data: {count: 1, names: [x]}, aggregate: true}}`,
		`{set_stats: {data: {me: "{{ inventory_hostname }}"}, per_host: true}}`,
		`{set_stats: {data: {hidden: quiet-value}}, no_log: true}`,
		`{set_stats: {data: {url: "db://{{ password }}@{{ inventory_hostname }}"}, per_host: true}, when: inventory_hostname == 'web-1'}`,
	))
	configure := func(release string) {
		p.site(`secret_vars = { password = "hunter2-marker" }` + "\n" + `extra_vars = { release = "` + release + `" }`)
	}
	p.write("consumer.tf", `resource "terraform_data" "consumer" { input = ansible_run.site.outputs.version }`)
	configure("1.2")
	p.lacks(p.apply()+p.logs(), "quiet-value", "hunter2-marker")
	p.checkState(
		p.has(site, "outputs", `{"version":"1.2","ready":true,"ports":[80,"443"],"count":3,"names":["x","x","x"],
			"join":{"token":{"id":"abc","ttl":60,"none":null},"by":{"web-1":true,"web-2":true,"web-3":true}}}`),
		p.has(site, "host_outputs", `{"web-1":{"me":"web-1"},"web-2":{"me":"web-2"},"web-3":{"me":"web-3"}}`),
		p.has(site, "sensitive_outputs", `{"hidden":"quiet-value"}`),
		p.has(site, "sensitive_host_outputs", `{"web-1":{"url":"db://hunter2-marker@web-1"}}`),
		p.has("terraform_data.consumer", "output", `"1.2"`),
	)
	p.planEmpty()
	configure("1.3")
	p.apply()
	p.checkState(p.has("terraform_data.consumer", "output", `"1.3"`))
}

func TestAccCore_configurationBesideThePlaybookApplies(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("modules/app/ansible.cfg", `[defaults]
roles_path = shared
stdout_callback = minimal
callback_plugins = mine
callbacks_enabled = witness
inventory_plugins = mine
vars_plugins = none
connection_plugins = none
vars_plugins_enabled = host_group_vars
inventory = nowhere.ini
transport = ssh
force_color = true
[inventory]
enable_plugins = ini
`)
	p.write("modules/app/mine/witness.py", `import os

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "witness"
    CALLBACK_NEEDS_ENABLED = True

    def v2_playbook_on_stats(self, stats):
        self._display.display("the witness saw " + ",".join(stats.processed))
        # Python writes this out as it ends, if its collector can reach the cycle.
        self.cycle, self.file = self, open(os.dup(1), "w")
        self.file.write("never flushed\n")
`)
	p.write("modules/app/shared/base/tasks/main.yml", "- "+saveJSON("got", "[from_file, both, on_host, of_parent]"))
	p.write("modules/app/playbooks/site.yml", "- hosts: web\n  gather_facts: false\n  roles: [base]\n")
	p.write("modules/app/playbooks/group_vars/web.yml", "from_file: file\nboth: file\nof_parent: child's file\n")
	p.write("modules/app/playbooks/host_vars/web-1.yml", "on_host: file\nansible_port: 1\n")
	p.write("modules/app/versions.tf", p.read("versions.tf"))
	p.write("modules/app/lab.tf.json", p.read("lab.tf.json"))
	p.write("modules/app/main.tf", expand(`
resource "ansible_run" "site" {
  playbook   = "${path.module}/playbooks/site.yml"
  group_vars = { web = { both = "terraform" }, prod = { of_parent = "terraform" } }
  host_vars  = { web-1 = { on_host = "terraform" } }
  group {
    name     = "prod"
    children = ["web"]
  }
  LAB
}`))
	p.config(`module "app" { source = "./modules/app" }`)
	p.expect(0, "get")
	p.apply()
	p.wantJSON("web-1", "got", `["file","terraform","terraform","child's file"]`)
	p.contains(p.logs(), "configuration file: modules/app/ansible.cfg", "the witness saw web-1", "never flushed")
	p.planEmpty()
}

func TestAccCore_inlinePlaybookBehavesAsAFileInTheWorkingFolder(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("ansible/roles/base/tasks/main.yml",
		"- "+saveJSON("got", "[playbook_dir | basename, level, lookup('file', 'motd'), 1 | twice]"))
	p.write("ansible/group_vars/all.yml", "level: 3")
	p.write("ansible/files/motd", "hello")
	p.write("ansible/filter_plugins/twice.py",
		"class FilterModule:\n    def filters(self):\n        return {'twice': lambda n: 2 * n}\n")
	configure := func(tasks string) {
		p.config(`
resource "ansible_run" "site" {
  working_dir      = "ansible"
  playbook_content = <<-YAML
    - hosts: all
      gather_facts: false
      roles: [base]
      tasks: [` + tasks + `]
  YAML
  LAB
}`)
	}
	configure("")
	p.apply()
	p.wantJSON("web-1", "got", `["ansible",3,"hello",2]`)
	p.planEmpty()
	configure("{fail: {msg: stop}}")
	p.applyFails(`task "fail" (playbook_content:4)`)
}

func TestAccRun_tenAtOnceStayApart(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(saveJSON("{{ n }}", "[n, mine]"), `{fail: {msg: "number {{ n }}"}, when: n == 4}`))
	p.config(`
resource "ansible_run" "site" {
  count      = 10
  playbook   = "site.yml"
  extra_vars = { n = count.index }
  host_vars  = { web-1 = { mine = "of ${count.index}" } }
  LAB
}`)
	if out := p.applyFails("number 4"); strings.Count(out, "Error: ") != 1 {
		t.Errorf("want one error in:\n%s", out)
	}
	for n := range 10 {
		p.wantJSON("web-1", fmt.Sprint(n), fmt.Sprintf(`[%d,"of %d"]`, n, n))
	}
	if logs, _ := filepath.Glob(p.path(".terraform/ansible/site-*.log")); len(logs) != 10 {
		t.Errorf("logs = %v, want 10", logs)
	}
	p.wantNothingLeft()
}

func TestAccCore_inputsUnknownAtPlan(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("source.yml", recordingPlaybook)
	configure := func(note string) {
		p.config(`
resource "terraform_data" "made" {
  triggers_replace = "` + note + `"
  input = { playbook = "cloned/site.yml", hosts = local.hosts, key = local.key, note = "` + note + `" }
  provisioner "local-exec" { command = "mkdir -p cloned && cp source.yml cloned/site.yml" }
}
resource "ansible_run" "site" {
  playbook   = terraform_data.made.output.playbook
  extra_vars = { note = terraform_data.made.output.note }
  host_vars  = { web-1 = { a = 1 } }
  dynamic "host" {
    for_each = terraform_data.made.output.hosts
    content {
      name    = host.key
      address = host.value.address
      port    = host.value.port
    }
  }
  ssh {
    user        = local.user
    private_key = terraform_data.made.output.key
  }
}
resource "ansible_run" "written" {
  playbook   = "cloned/site.yml"
  limit      = ["web-2"]
  extra_vars = { note = "written" }
  depends_on = [ansible_run.site]
  LAB
}`)
	}
	configure("one")
	p.contains(p.apply(), "Warning: File does not exist yet", `"cloned/site.yml" does not exist`)
	p.planEmpty()
	configure("two")
	p.apply()
	p.planEmpty()
	p.wantRuns("web-1", "one", "two")
	p.wantRuns("web-2", "one", "written", "two")
}

func TestAccRun_namesAreKeptAndIPv6Works(t *testing.T) {
	p := newProject(t)
	p.addHost("v6", lab.Options{Address: "::1"})
	p.write("site.yml", strings.Replace(play(saveJSON("got", "[inventory_hostname, group_names, level]"),
		`{copy: {content: x, dest: "{{ dir }}/copied"}}`), "all", "k8s-node", 1))
	p.config(`
resource "ansible_run" "site" {
  playbook   = "site.yml"
  group_vars = { k8s-node = { level = 1, dir = local.hosts.v6.dir } }
  host {
    name    = "web.example.com"
    address = "::1"
    port    = local.hosts.v6.port
    groups  = ["k8s-node"]
  }
  SSH
}`)
	p.apply()
	p.wantJSON("v6", "got", `["web.example.com",["k8s-node"],1]`)
	p.wantFile("v6", "copied", "x")
	p.lacks(p.logs(), "Invalid characters")
}

func TestAccRun_optionsReachAnsible(t *testing.T) {
	p := newProject(t, "web-1", "web-2", "db-1")
	p.write("low.yml", "a: low\nb: low\nc: low\nd: low\n")
	p.write("high.json", `{"b": "high"}`)
	p.write("provider.tf", `provider "ansible" {
  secret_vars = { z = "provider-only", a = "provider-lowest" }
  environment = { ONE = "provider", TWO = "provider" }
}`)
	p.write("site.yml", `
- hosts: all
  gather_facts: false
  tasks:
    - tags: wanted
      block:
        - `+saveJSON("got", "[z, a, b, c, d, e, lookup('env', 'ONE'), lookup('env', 'TWO'), ansible_forks, ansible_diff_mode, ansible_verbosity]")+`
        - {fail: {}, tags: skipped}
        - {raw: "true", notify: handler}
        - fail: {msg: the end}
    - fail: {}
  handlers:
    - {name: handler, raw: 'echo handled > "$LAB_DIR/handled"'}
`)
	p.site(`
  name           = "web tier"
  tags           = ["wanted"]
  skip_tags      = ["skipped"]
  limit          = ["web:!web-2"]
  var_files      = ["low.yml", "high.json"]
  extra_vars     = { c = "extra", d = "extra" }
  secret_vars    = { d = "secret" }
  extra_args     = ["-e", "e=argument"]
  environment    = { TWO = "run" }
  forks          = 32
  diff_mode      = true
  verbosity      = 1
  force_handlers = true
  on_failure     = "Continue"`)
	p.contains(p.apply(), "Warning: Playbook failed on 1 of 1 host", "the end", "Log: .terraform/ansible/web_tier-")
	p.wantJSON("web-1", "got", `["provider-only","low","high","extra","secret","argument","provider","run",32,true,1]`)
	p.wantFile("web-1", "handled", "handled\n")
	p.wantFile("web-2", "got", "")
	p.wantFile("db-1", "got", "")
	p.planChanges()
	p.checkPlan(plancheck.ExpectResourceAction(site, plancheck.ResourceActionUpdate),
		plancheck.ExpectUnknownValue(site, tfjsonpath.New("status")))
}

func TestAccRun_onlyTheLastTwentyLogsAreKept(t *testing.T) {
	p := newProject(t, "web-1")
	for i := range 25 {
		p.write(fmt.Sprintf("logs/site-200001%02dT000000Z-abcd.log", i+1), "")
	}
	p.write("logs/site-b-20000101T000000Z-abcd.log", "")
	p.write("provider.tf", `provider "ansible" { log_dir = "logs" }`)
	p.write("site.yml", recordingPlaybook)
	p.site("")
	p.apply()
	logs, _ := filepath.Glob(p.path("logs/site-2*.log"))
	newest, _ := os.Readlink(p.path("logs/site.log"))
	if len(logs) != 20 || filepath.Base(logs[19]) != newest || !strings.Contains(logs[0], "20000107") {
		t.Errorf("logs = %v, site.log -> %s", logs, newest)
	}
	p.read("logs/site-b-20000101T000000Z-abcd.log")
	if log := p.read("logs/site.log"); !regexp.MustCompile(`(?m)^20\d\d-\S+Z web-1: changed: raw$`).MatchString(log) {
		t.Errorf("no timestamped result in:\n%s", log)
	}
	p.checkState(p.has(site, "log_file", `"logs/`+newest+`"`))
}
