package acceptance

import (
	"fmt"
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestAccExample_ansibleVersionNeedsNoPythonAndTheNetworkOnce(t *testing.T) {
	e := newReference(t, "ansible-version")
	e.writeVault("vault.yml", "a: b\n")
	m := e.withoutAnsible("uv")
	e.write("main.tf", strings.Replace(e.read("main.tf"), "2.20.3", m.version, 1))
	e.set("python_packages", []string{"greeting"})
	e.planChanges()
	if m.requests.Load() > 0 {
		t.Error("a plan that ran nothing used the mirror")
	}
	e.applyPlan()
	e.wantFile("web-1", "motd", "Configured by ansible-core "+m.version+".\n")
	e.checkState(e.hasOutput("ansible_version", fmt.Sprintf("%q", m.version)))
	e.contains(e.logs(), "installing ansible-core "+m.version, "uv: Downloading cpython", "uv: Installed")

	m.Close()
	e.write("more.tf", `
data "ansible_vault" "secrets" {
  vault_file          = "vault.yml"
  vault_password_file = "vault_pass.txt"
}
resource "ansible_run" "local" {
  playbook_content = <<-EOT
    - hosts: localhost
      gather_facts: false
      tasks:
        - set_stats: {data: {text: "{{ lookup('pipe', command) }}"}}
          vars: {command: "python3 -c 'import greeting; print(greeting.TEXT)'"}
  EOT
}`)
	e.apply()
	e.checkState(e.has("ansible_run.local", "outputs", `{"text": "hello"}`),
		e.has("data.ansible_vault.secrets", "yaml", `"a: b\n"`))

	// As on a new runner: neither the installation nor the network is there, and nothing has changed.
	e.write("more.tf", e.read("more.tf")[strings.Index(e.read("more.tf"), "resource"):])
	e.remove(filepath.Join(e.home, ".cache"))
	e.planEmpty()
	e.wantNothingLeft()
}

func TestAccAnsibleVersion_survivesAKilledInstallationAndRunsThatWantItAtOnce(t *testing.T) {
	p := newProject(t, "web-1")
	m := p.withoutAnsible("uv")
	p.write("provider.tf", m.provider())
	p.write("site.yml", recordingPlaybook)
	p.site("count = 3\nname = \"site-${count.index}\"")
	reached := make(chan struct{})
	announce := sync.OnceFunc(func() { close(reached) })
	m.onWheel.Store(new(func(r *http.Request) {
		announce()
		<-r.Context().Done()
	}))
	cmd, out := p.startApply()
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	select {
	case <-reached:
	case err := <-ended:
		t.Fatal(err, out)
	}
	// Terraform and the provider die together, so nothing cleans up, and uv lives on.
	must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	<-ended

	m.onWheel.Store(nil)
	m.CloseClientConnections()
	p.apply()
	p.wantRunCount("web-1", 3)
	if count := strings.Count(p.logs(), "installing ansible-core"); count != 1 {
		t.Errorf("%d runs installed Ansible, want 1:\n%s", count, p.logs())
	}
}

func TestAccAnsibleVersion_errorsSayWhatToDo(t *testing.T) {
	p := newProject(t)
	m := p.withoutAnsible()
	p.config("resource \"ansible_run\" \"site\" {\n  playbook_content = \"[]\"\n}\n")
	p.planFails("ansible-playbook was not found on PATH", "ansible_version")

	for arguments, errors := range map[string][]string{
		"ansible_version = \"2.20\"\npython_packages = [\"boto3\", \"-e .\"]\nansible_bin_dir = \"bin\"": {
			"give all three numbers", "python_packages[1]: this is not one Python package",
			"either this or ansible_bin_dir",
		},
		`python_packages = ["boto3"]`: {"set ansible_version too"},
	} {
		p.write("provider.tf", "provider \"ansible\" {\n"+arguments+"\n}\n")
		p.planFails(errors...)
	}

	p.write("provider.tf", strings.Replace(m.provider(), "}", "controller { image = \"localhost/none\" }\n}", 1))
	p.contains(p.expect(0, "validate"), "Warning: ansible_version has no effect")

	// The mirror offers a file under the name of uv's release, and it is not that release.
	files, _ := mirrorFiles()
	target := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	p.write(filepath.Join(files.dir, "uv-"+target+"-unknown-linux-musl.tar.gz"), "something else")
	p.write("provider.tf", m.provider())
	p.applyFails("uv is not on PATH, and could not be downloaded", "has the checksum")

	p.withoutAnsible("uv")
	p.write("provider.tf", strings.Replace(m.provider(), "}", "python_packages = [\"bto3\"]\n}", 1))
	p.applyFails("uv could not install ansible-core", "bto3 was not found")
}

// BenchmarkAnsibleVersion times an apply of one task on localhost: with an empty home, where uv installs Python and
// ansible-core from loopback; with that installation in place; and with the Ansible on PATH.
func BenchmarkAnsibleVersion(b *testing.B) {
	for _, start := range []string{"first", "second", "on-PATH"} {
		b.Run(start, func(b *testing.B) {
			p := newProject(b)
			if start != "on-PATH" {
				p.write("provider.tf", p.withoutAnsible("uv").provider())
			}
			p.write("site.yml", strings.Replace(play(`{debug: {msg: hello}}`), "all", "localhost", 1))
			p.site("")
			p.apply()
			for b.Loop() {
				b.StopTimer()
				p.remove("terraform.tfstate")
				if start == "first" {
					p.remove(filepath.Join(p.home, ".cache"))
					p.remove(filepath.Join(p.home, ".local"))
				}
				b.StartTimer()
				p.apply()
			}
		})
	}
}
