package acceptance

import (
	"os"
	"path/filepath"
	"testing"
)

// From ansible-core 2.22, Ansible masks results itself. These hold with and without that.

// encrypt writes a vault file, whose password is in the file pw.
func (p *project) encrypt(name, content string) {
	p.t.Helper()
	p.write("pw", "open sesame\n")
	p.write(name, content)
	p.exec("ansible-vault", "encrypt", "--vault-password-file=pw", name)
}

func TestAccCoreMasking_aVaultHidesNoDriftAndItsRotationShowsNoSecret(t *testing.T) {
	p := newProject(t, "a")
	file := filepath.Join(p.hosts["a"].Dir, "conf")
	p.encrypt("group_vars/all.yml", "token: old-secret-1234\nwords: [changed, results, diff, skipped]\n")
	p.write("site.yml", play(
		`{copy: {content: "t={{ token }} {{ item }}\n", dest: `+file+`}, loop: ["{{ words[0] }}"]}`,
		`{set_stats: {data: {word: "{{ words[0] }}"}}}`,
	))
	p.site("vault_password_file = \"pw\"\n  detect_drift = true\n  preview = true")
	p.write("outputs.tf", `output "word" { value = ansible_run.site.outputs.word }`)
	p.contains(p.apply(), `word = "changed"`)
	p.planEmpty()

	must(t, os.WriteFile(file, []byte("edited"), 0o644))
	p.planChanges()
	p.applyPlan()

	p.encrypt("group_vars/all.yml", "token: new-secret-5678\nwords: [changed]\n")
	p.lacks(p.planChanges(), "old-secret", "new-secret")
}

func TestAccCoreMasking_aModulesNoLogValueReachesNoOutputOrLog(t *testing.T) {
	p := newProject(t, "a")
	p.write("library/login.py", `from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule({"password": {"no_log": True}})
module.exit_json(url="https://" + module.params["password"])
`)
	p.write("site.yml", play(
		`{login: {password: hunter2222}, register: login}`,
		`{debug: {var: login}}`,
		`{set_stats: {data: {url: "{{ login.url }}"}}}`,
	))
	p.site("")
	p.write("outputs.tf", `output "all" { value = ansible_run.site.outputs }`)
	p.lacks(p.apply()+p.logs(), "hunter2222")
}

func TestAccCoreMasking_theUsersCallbacksGetOurSecretsMaskedWhereAnsibleCan(t *testing.T) {
	p := newProject(t, "a")
	p.write("callback_plugins/record.py", `from ansible.plugins.callback import CallbackBase
class CallbackModule(CallbackBase):
    CALLBACK_TYPE = "aggregate"
    def v2_runner_on_ok(self, result):
        self._display.warning("the callback saw %d" % len(result._result["msg"]))
`)
	p.write("site.yml", play(`{debug: {msg: "{{ long }}"}}`, `{debug: {msg: "{{ short }}"}}`))
	p.site(`secret_vars = { long = "twenty-one-characters", short = "abcde" }`)
	p.apply()
	p.contains(p.logs(), "the callback saw 5")
	if p.ansibleIsAtLeast("2.22") {
		p.contains(p.logs(), "the callback saw 10") // $REDACTED$
	} else {
		p.contains(p.logs(), "the callback saw 21")
	}
}

func TestAccCore_aResultThatIsHardToShowEndsNoRun(t *testing.T) {
	p := newProject(t, "a")
	results := "3"
	if !p.ansibleIsAtLeast("2.19") {
		results = "three" // Ansible itself fails on a number there.
	}
	p.write("site.yml", play(
		`{set_fact: {results: `+results+`, attempts: many, invocation: text}}`,
		`{debug: {var: "{{ item }}"}, loop: [results, invocation]}`,
		`{debug: {var: results}}`,
		`{debug: {var: attempts}, failed_when: true, ignore_errors: true}`,
		recordRun,
	))
	p.site("")
	p.apply()
	p.wantRunCount("a", 1)
}
