package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// makeToken writes a text on the host that is in no file of the project, with a count of its runs.
const makeToken = `{raw: 'echo >> "$LAB_DIR/count"; echo join-$((6 * 7))-$(wc -l < "$LAB_DIR/count") > "$LAB_DIR/{{ "{{ é }}" }}"'}`

// tokenOn returns output_files for the file that makeToken writes. Its name must reach Ansible as plain text.
func tokenOn(host string) string {
	return fmt.Sprintf("output_files = { token = { host = %[1]q, path = \"${local.hosts[%[1]q].dir}/{{ é }}\" } }\n",
		host)
}

func TestAccCore_outputFileComesBackAndIsNowhereElse(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("ansible.cfg", "[defaults]\nlog_path = ansible.log\nshow_custom_stats = true\n")
	p.write("site.yml", play(makeToken))
	p.site(tokenOn("web-1") + "verbosity = 4\nrerun_hosts = \"changed\"")
	out := p.apply()
	p.checkState(p.has(site, "sensitive_outputs", `{"token":"join-42-1\n"}`), p.has(site, "outputs", "{}"))

	p.addHost("web-3", lab.Options{})
	out += p.apply()
	p.checkState(p.has(site, "sensitive_outputs", `{"token":"join-42-1\n"}`))
	p.planEmpty()
	p.remove("terraform.tfstate")
	p.remove("terraform.tfstate.backup")
	// The second is the token in Base64.
	p.lacks(out+filesUnder(p.dir)+filesUnder(p.home)+filesUnder(p.tmp), "join-42", "am9pbi00Mi0x")
}

func TestAccOutputFiles_workWithSlicesAndStableOutputs(t *testing.T) {
	p := newProject(t, "a", "b")
	p.write("site.yml", play(makeToken))
	const settings = "slices = 2\nstable_outputs = true\n"
	p.site(settings)
	p.apply()
	p.site(settings + tokenOn("b"))
	p.write("output.tf", "output \"token\" {\nvalue = ansible_run.site.sensitive_outputs.token\nsensitive = true\n}")
	p.contains(p.apply(), "changed input output_files")
	p.checkState(p.hasOutput("token", `"join-42-2\n"`))
	p.contains(p.apply("-replace="+site), "1 added")
	p.site(settings + tokenOn("b") + "triggers = 1")
	p.contains(p.apply(), "New results wait for the next plan")
	p.apply()
	p.checkState(p.hasOutput("token", `"join-42-4\n"`))
}

func TestAccOutputFiles_ofAnEphemeralRunReachNoState(t *testing.T) {
	p := newProject(t, "a")
	p.write(p.hosts["a"].Dir+"/{{ é }}", "join-42-0")
	p.write("read.yml", play("{ping: }"))
	p.write("site.yml", play(saveJSON("got", "token")))
	p.config(`
data "ansible_run" "read" {
  playbook     = "read.yml"
  output_files = { play = { host = "localhost", path = abspath("read.yml") } }
  LAB
}
ephemeral "ansible_run" "read" {
  playbook = "read.yml"
  ` + tokenOn("a") + `
  LAB
}
resource "ansible_run" "site" {
  playbook       = "site.yml"
  secret_vars_wo = { token = ephemeral.ansible_run.read.sensitive_outputs.token }
  LAB
}`)
	out := p.apply()
	p.wantJSON("a", "got", `"join-42-0"`)
	p.checkState(p.has("data.ansible_run.read", "sensitive_outputs/play", encodeJSON(t, p.read("read.yml"))))
	p.lacks(out+filesUnder(p.dir), "join-42")
}

func TestAccOutputFiles_thatCannotBeReadFailTheRun(t *testing.T) {
	p := newProject(t, "a")
	dir := p.hosts["a"].Dir
	p.write(dir+"/binary", "\xff\x00")
	p.write(dir+"/large", strings.Repeat("x", 1<<20+1))
	p.write("site.yml", recordingPlaybook)
	p.site(`output_files = { token = { host = "typo", path = "/a" } }`)
	p.planFails("output_files", `no host is named "typo"`)
	p.site(`output_files = { for name in ["binary", "large", "missing", "."] : name => { host = "a", path = "` + dir +
		`/${name}" } }`)
	p.applyFails("Output file could not be read", "it is binary", "over the limit of 1 MB", "output_files.missing",
		"it does not exist", "not a regular file")
	p.planChanges()

	p.script(dir+"/python", "#!/bin/sh\necho this Python is broken >&2\nexit 1\n")
	p.site(`output_files = { file = { host = "a", path = "/etc/hostname" } }
extra_vars = { ansible_python_interpreter = "` + dir + `/python" }`)
	p.applyFails("Output file could not be read", "this Python is broken")
}
