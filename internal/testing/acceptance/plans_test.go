package acceptance

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
)

func TestAccPlan_aCheckForDriftThatCannotWorkIsNoEmptyPlan(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(`{command: echo 1, register: r}`, `{assert: {that: r.stdout == '1'}}`))
	p.site("")
	p.apply()
	p.site("detect_drift = true")
	p.contains(p.apply(), "No check for drift of site", "turns detect_drift on")
	p.planFails("Check for drift could not finish", "this is false: r.stdout == '1'", "check_mode: false")
	p.planChanges("-replace=" + site)
	p.site("")
	p.planChanges()
	p.remove("main.tf")
	p.planChanges()
}

func TestAccCore_previewNamesWhatItSkippedAndShowsADiffOnce(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("site.yml", play(`{name: Migrate, command: "true", register: migrated}`,
		`{name: Never, debug: {}, when: false}`,
		`{name: Announce, debug: {}, when: migrated is not skipped}`,
		`{name: Write, template: {src: c.j2, dest: "{{ dir }}/app.conf"}}`))
	p.write("c.j2", "workers=2\n")
	const settings = "preview = true\nhost_vars = { for name, host in local.hosts : name => { dir = host.dir } }\n"
	p.site(settings)
	p.apply()
	p.site(settings + "triggers = 1")
	p.lacks(p.planReruns(site, "may run them: Migrate: web-1 and web-2 Announce: web-1"), "no task that would change",
		"Never")

	p.write("c.j2", "workers=4\n")
	out := p.lacks(p.planReruns(site, "Write, on web-1 and web-2:", p.hosts["web-1"].Dir+"/app.conf"), "ansible-local")
	if count := strings.Count(out, "+workers=4"); count != 1 {
		t.Errorf("the diff is there %d times", count)
	}
}

func TestAccPlan_aReplacedMachineIsNamedAndMakesStableOutputsUnknown(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("site.yml", play(`{set_stats: {data: {members: ["{{ inventory_hostname }}"]}, aggregate: true}}`))
	p.config(`
resource "terraform_data" "vm" { for_each = local.hosts }
resource "ansible_run" "site" {
  playbook       = "site.yml"
  rerun_hosts    = "changed"
  stable_outputs = true
  hosts          = { for name, vm in terraform_data.vm : name => { instance_id = vm.id } }
}`)
	p.apply()
	p.contains(p.planChanges(`-replace=terraform_data.vm["web-1"]`), "The machine of web-1 is known only after apply",
		"On 1 of 2 hosts: web-1.")
	p.checkPlan(plancheck.ExpectUnknownValue(site, tfjsonpath.New("outputs")))
	p.applyPlan()
	p.checkState(p.has(site, "outputs", `{"members":["web-1","web-2"]}`))
}

func TestAccPlan_aLongOneEndsWithItsReasonAndHasNoLineForAHostWithoutAPin(t *testing.T) {
	p := newProject(t)
	p.write("site.yml", play(`{debug: {}, run_once: true}`))
	configure := func(more string) {
		p.config("resource \"ansible_run\" \"site\" {\nplaybook = \"site.yml\"\nhosts = { for n in range(11) : " +
			"\"h${n}\" => {} }\n" + more + "\n}")
	}
	configure("")
	p.apply()
	p.append("site.yml")()
	_, end, _ := strings.Cut(p.lacks(p.planChanges(), "host_keys"), "Plan: ")
	p.contains(end, "changed file site.yml", `record_results = "failed"`)
	configure(`record_results = "all"`)
	p.lacks(p.planChanges(), "Why site may run")
}

func TestAccCore_hostsAndPatternsThatMatchNothingAreOneWarning(t *testing.T) {
	p := newProject(t, "web-1", "bd-1")
	p.write("site.yml", plays("hosts: web, tasks: [{debug: {}}]", "hosts: db, tasks: [{debug: {}}]"))
	p.site(`limit = ["all:!canary"]`)
	p.contains(p.apply(), "No play matches these hosts: bd-1", "No host or group matches these patterns: canary and db")
}

func TestAccCore_secretsThatNobodyDeclaredStayOutOfErrorsAndOutputs(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("pass", "open sesame")
	p.write("group_vars/all.yml", "vault_licence: Hunter2-vaulted\ntier: prod\n")
	p.exec("ansible-vault", "encrypt", "--vault-password-file=pass", "group_vars/all.yml")
	p.write("group_vars/web.yml", "ansible_become_password: '{{ sudo }}'\nsudo: Hunter2-in-a-file\n")
	p.write("site.yml",
		play(`{set_stats: {data: {url: "db://{{ pw | urlencode }}", licence: "{{ vault_licence }}", tier: "{{ tier }}"}}}`,
			`{set_stats: {data: {made: "{{ 'Hunter' ~ '2-generated' }}"}}, no_log: true}`,
			`{name: Health, command: "echo {{ [pw | urlencode, ansible_become_password, 'Hunter2-generated'] | join(' ') }} {{ ('u:' ~ pw) | b64encode }}",`+
				` register: r, until: r.stdout == 'ready', retries: 1, delay: 0}`))
	p.site("vault_password_file = \"pass\"\ngroup_vars = { web = { pw = sensitive(\"Hunter2@group#1\") } }")
	out := p.applyFails("until was still false after 2 tries: r.stdout == 'ready'", "url holds a secret from pw")
	p.lacks(out+p.logs(), "Hunter2", "SHVudGVyMk", "1bnRlcjJA", "dW50ZXIyQG")
	p.checkState(p.has(site, "outputs", `{"tier":"prod"}`))
}

func TestAccPlan_driftOnRequestWorksThroughASavedPlan(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(`{copy: {content: right, dest: "`+p.hosts["web-1"].Dir+`/file"}}`))
	p.site("")
	p.write("first.tf", expand("resource \"ansible_run\" \"first\" {\nname = \"first\"\nplaybook = "+
		"\"site.yml\"\nrerun_hosts = \"new\"\n LAB\n}"))
	p.apply("-parallelism=1")
	p.write(p.hosts["web-1"].Dir+"/file", "edited")
	p.planEmpty()

	p.env = []string{"TF_ANSIBLE_DRIFT=typo"}
	p.contains(p.planEmpty(), `TF_ANSIBLE_DRIFT does not name "site"`)
	p.env = []string{"TF_ANSIBLE_DRIFT=db, All"}
	p.contains(p.planEmpty("-refresh=false"), "TF_ANSIBLE_DRIFT has no effect")
	p.contains(p.planChanges(), "drifted host web-1", "0 to add, 1 to change")
	p.env = nil
	p.applyPlan()
	p.wantFile("web-1", "file", "right")
	p.planEmpty()
}
