package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
)

func TestAccRerun_whatLookupsReadCounts(t *testing.T) {
	p := newProject(t, "web-1")
	words := strings.Fields(p.exec("age-keygen", "-o", p.home+"/age"))
	p.env = []string{
		"SOPS_AGE_KEY_FILE=" + p.home + "/age", "SOPS_DISABLE_VERSION_CHECK=1", "APP_VERSION=1", "VAULT_TOKEN=a",
	}
	encrypt := func(text string) {
		p.write("db.sops.yml", text)
		p.exec("sops", "--encrypt", "--in-place", "--age", words[len(words)-1], "db.sops.yml")
	}
	encrypt("password: one\n")
	p.write("prod.tfvars.json", `{"v": 1}`)
	p.write("site.yml", play(`{include_vars: prod.tfvars.json}`,
		`{debug: {msg: "{{ [lookup('community.sops.sops', 'db.sops.yml'), query('env', 'APP_VERSION', 'VAULT_TOKEN')] | length }}"}}`))
	p.site("")
	p.apply()
	p.env = append(p.env, "VAULT_TOKEN=b")
	p.write(p.home+"/age", p.read(p.home+"/age")+"# edited\n")
	p.planEmpty()

	p.env = append(p.env, "APP_VERSION=2")
	p.planReruns(site, "changed environment variable APP_VERSION")
	p.site(`ignore_vars = ["APP_VERSION"]`)
	p.planKeeps(site)
	encrypt("password: two\n")
	p.editReruns("prod.tfvars.json")
	p.planReruns(site, "changed file db.sops.yml.")
}

func TestAccRerun_aRunWithInheritedTagsIsNoWholeRun(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(`{raw: "true"}`, `{block: [`+recordRun+`], tags: app}`))
	p.site("")
	p.env = []string{"ANSIBLE_SKIP_TAGS=app"}
	p.apply()
	p.planEmpty()
	p.wantRuns("web-1")
	p.env = nil
	p.apply()
	p.wantRuns("web-1", "ran")
}

func TestAccRerun_anEmptyPlanHasLookedWhateverTheArguments(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.site("")
	p.apply()
	p.append("site.yml")()
	p.planChanges("-refresh=false")
	p.exec(cli, "apply", p.home+"/plan", "-no-color")
	p.wantRunCount("web-1", 2)

	// As under Pulumi, the provider's parent is not Terraform, and there is no refresh.
	p.script(p.home+"/wrapper/terraform-provider-ansible", "#!/bin/sh\n"+providerBinary+"\nexit\n")
	p.write(p.home+"/cli.tfrc", strings.Replace(p.read(cliConfig), filepath.Dir(providerBinary), p.home+"/wrapper", 1))
	p.env = []string{"TF_CLI_CONFIG_FILE=" + p.home + "/cli.tfrc"}
	p.planEmpty("-refresh=false")
	p.append("site.yml")()
	p.apply("-refresh=false")
	p.wantRunCount("web-1", 3)
}

func TestAccTeardown_destroyChecksNothingAndNeedsNoAnsible(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("provider.tf", `provider "ansible" { strict = true }`)
	p.write("site.yml", play(`{block: [`+recordRun+`], check_mode: false}`))
	p.site("preview = true\ndetect_drift = true")
	p.apply()
	p.append("site.yml")()
	p.expect(0, "plan", "-destroy")
	p.write("site.yml", play(`{no_such_module: {}}`))
	p.env = []string{"PATH=/nowhere"}
	p.expect(0, "destroy", "-auto-approve")
	p.wantRunCount("web-1", 1)
}

func TestAccRequirements_beatAnOldCopyAndADamagedCache(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("requirements.yml", p.requirements())
	const old = `- raw: echo old >> "$LAB_DIR/runs"`
	p.write("roles/fetched/tasks/main.yml", old)
	p.write("collections/ansible_collections/lab/tools/roles/inner/tasks/main.yml", old)
	p.write("inventory/group_vars/all.yml", "note: vars")
	p.write("site.yml", "- {hosts: all, gather_facts: false, roles: [fetched, lab.tools.inner], tasks: ["+recordRun+
		"]}")
	p.site("requirements_file = \"requirements.yml\"\ninventory_files = [\"inventory\"]\ntriggers = timestamp()")
	p.apply()
	installed, _ := filepath.Glob(p.path(".terraform/ansible/galaxy/*/roles/fetched/tasks/main.yml"))
	p.write(installed[0], "")
	p.apply()
	p.wantRuns("web-1", "role", "collection", "vars", "role", "collection", "vars")
}

func TestAccRerun_watchPastTheLimitIsRefusedUntilFilesAreIgnored(t *testing.T) {
	p := newProject(t, "web-1")
	// Links make many paths of few files.
	for i := range 400 {
		p.write(fmt.Sprint("pool/", i), "")
	}
	p.write("app/main.c", "")
	for i := range track.MaxFiles/400 + 1 {
		must(t, os.Symlink("../pool", p.path(fmt.Sprint("app/dependency-", i))))
	}
	p.write("site.yml", recordingPlaybook)
	p.site(`watch = ["app"]`)
	p.planFails("Playbook has too many files", "ignore_files")
	p.site("watch = [\"app\"]\nignore_files = [\"app/dependency-*\"]")
	p.apply()
	p.planEmpty()
	p.editReruns("app/main.c")
}
