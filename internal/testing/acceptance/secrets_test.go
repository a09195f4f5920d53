package acceptance

import (
	"archive/zip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (p *project) savedPlan() string {
	archive, err := zip.OpenReader(filepath.Join(p.home, "plan"))
	must(p.t, err)
	defer archive.Close()
	var all strings.Builder
	for _, file := range archive.File {
		content, err := file.Open()
		must(p.t, err)
		_, err = io.Copy(&all, content)
		must(p.t, err)
	}
	return all.String()
}

func filesUnder(dir string) string {
	var all strings.Builder
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			all.Write(content)
		}
		return nil
	})
	return all.String()
}

func TestAccCore_writeOnlySecretsAreNowhereToBeFound(t *testing.T) {
	p := newProject(t, "web-1")
	p.exec("ssh-keygen", "-q", "-f", filepath.Join(p.lab.Dir, "locked"), "-N", "HUNTER2-passphrase", "-t", "ed25519")
	key := p.read(filepath.Join(p.lab.Dir, "locked"))
	must(t, p.hosts["web-1"].Authorize(p.read(filepath.Join(p.lab.Dir, "locked.pub"))))
	p.write("vaulted.yml", "opened: true")
	p.write(filepath.Join(p.lab.Dir, "vault"), "HUNTER2-vault")
	p.exec("ansible-vault", "encrypt", "--vault-password-file", filepath.Join(p.lab.Dir, "vault"), "vaulted.yml")
	p.env = []string{
		"TF_LOG=TRACE", "TF_LOG_PATH=" + filepath.Join(p.lab.Dir, "trace"), "TF_VAR_key=" + key, "TF_VAR_mark=HUNTER2",
		ownCache,
	}
	p.write("site.yml", play(
		`{copy: {content: "{{ [token, quoted, lines, shared] | join('|') }}", dest: "{{ dir }}/got"}}`,
		`{name: "Show {{ token }}", debug: {msg: "{{ [token, quoted, lines, shared] | to_json }} {{ quoted }}"}}`,
		`{shell: 'echo >"$LAB_DIR/waiting"; until test -e "$LAB_DIR/go"; do sleep 0.1; done'}`,
		`{shell: 'echo "before $(cat "$LAB_DIR/got") after" >&2; false'}`,
	))
	p.write("variables.tf", `
variable "key" { ephemeral = true }
variable "mark" { ephemeral = true }
provider "ansible" { secret_vars = { shared = "${var.mark}-provider" } }`)
	p.siteWithSSH(`user = local.user
    private_key_wo = var.key
    passphrase_wo  = "${var.mark}-passphrase"
    password_wo    = "${var.mark}-password"`, "", `
  var_files          = ["vaulted.yml"]
  extra_vars         = { dir = local.hosts.web-1.dir }
  secret_vars_wo     = { token = "${var.mark}-token", quoted = "é\"\\ ${var.mark}'\t", lines = "${var.mark}-one\n${var.mark}-two" }
  vault_passwords_wo = { default = "${var.mark}-vault" }
  verbosity          = 4
  diff_mode          = true`)

	places := map[string]string{"the plan's output": p.planChanges(), "the saved plan": p.savedPlan()}
	cmd, out := p.startApply(filepath.Join(p.home, "plan"))
	p.awaitFile("web-1", "waiting")
	for _, command := range p.processes() {
		places["command lines"] += command + "\n"
	}
	p.contains(places["command lines"], "ansible-playbook", "ssh")
	keyLine := strings.Split(key, "\n")[3]
	if strings.Contains(filesUnder(p.tmp), keyLine) || strings.Contains(filesUnder(p.tmp), "HUNTER2-pass") {
		t.Error("an SSH credential is on disk during the run")
	}
	p.write(filepath.Join(p.hosts["web-1"].Dir, "go"), "")
	if cmd.Wait() == nil {
		t.Fatal("the apply succeeded:\n", out)
	}
	p.wantFile("web-1", "got", "HUNTER2-token|é\"\\ HUNTER2'\t|HUNTER2-one\nHUNTER2-two|HUNTER2-provider")
	p.contains(out.String(), "exit status 1: before ********|********", "|******** after")
	p.wantNothingLeft()

	places["the apply's output"], places["the trace"] = out.String(), p.read(filepath.Join(p.lab.Dir, "trace"))
	places["state and logs"], places["the home folder"] = filesUnder(p.dir), filesUnder(p.home)
	p.contains(p.logs(), "Show ********")
	for place, content := range places {
		for _, marker := range []string{"HUNTER2", keyLine} {
			if i := strings.Index(content, marker); i >= 0 {
				t.Errorf("a secret is in %s: %q", place, content[max(0, i-200):min(len(content), i+100)])
			}
		}
	}
}

func TestAccSecrets_onlyTheVersionOfAWriteOnlyValueReruns(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.site("secret_vars_wo = { note = \"first\" }\nsecret_vars_wo_version = 1")
	p.apply()
	p.site("secret_vars_wo = { note = \"second\" }\nsecret_vars_wo_version = 1")
	p.planEmpty()
	p.site("secret_vars_wo = { note = \"second\" }\nsecret_vars_wo_version = 2")
	p.apply()
	p.wantRuns("web-1", "first", "second")
}
