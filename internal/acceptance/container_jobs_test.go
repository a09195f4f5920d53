//go:build container

package acceptance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// These are the kinds of job, and the parts of a run, that no core test has.

func TestAccContainer_driftSyntaxCheckAndVault(t *testing.T) {
	p := newContainerProject(t, "web-1")
	p.write("../password", "secret")
	p.write("vault.yml", "motd: from the vault")
	p.exec("ansible-vault", "encrypt", "--vault-password-file=../password", "vault.yml")
	p.config(`
provider "ansible" { strict = true }
data "ansible_vault" "it" {
  vault_file          = "vault.yml"
  vault_password_file = "../password"
}
resource "ansible_run" "site" {
  playbook     = "site.yml"
  detect_drift = true
  secret_vars  = yamldecode(data.ansible_vault.it.yaml)
  extra_vars   = { dir = local.hosts.web-1.dir }
  LAB
}`)
	p.write("site.yml", play(`{no_such_module: }`))
	p.planFails("no_such_module")
	p.write("site.yml", play(`{copy: {content: "{{ motd }}", dest: "{{ dir }}/motd"}}`))
	p.apply()
	p.wantFile("web-1", "motd", "from the vault")
	p.contains(p.read(".terraform/ansible/site.log"), "modules ran fast")
	p.lacks(p.read(".terraform/ansible/site.log"), "transport: 0 modules")
	p.planEmpty()
	p.write(p.hosts["web-1"].Dir+"/motd", "drifted")
	p.planReruns(site, "web-1")
}

func TestAccContainer_slicesBringBackTheirOwnFiles(t *testing.T) {
	p := newContainerProject(t, "web-1", "web-2")
	p.write("site.yml", play(
		`{shell: 'mkdir -p out; readlink /proc/self/ns/pid > out/{{ inventory_hostname }}', delegate_to: localhost}`,
		`{shell: 'echo same > out/same', delegate_to: localhost}`))
	p.site("slices = 2")
	p.apply()
	if first, second := p.read("out/web-1"), p.read("out/web-2"); first == second || p.read("out/same") != "same\n" {
		t.Errorf("the slices ran in %q and %q", first, second)
	}
}

func TestAccContainer_typesOfTheOtherProviderUseTheProvidersBlock(t *testing.T) {
	p := newContainerProject(t)
	p.write("site.yml", play(`{debug: {msg: "home is {{ lookup('env', 'HOME') }}"}}`))
	p.config(`
resource "ansible_playbook" "site" {
  name     = "localhost"
  playbook = "site.yml"
}
output "out" { value = ansible_playbook.site.ansible_playbook_stdout }`)
	p.contains(p.apply(), "home is /runner")
}

// The service runs as an account that cannot read the project, as an engine on another machine cannot.
func TestAccContainer_remoteEngine(t *testing.T) {
	p := newContainerProject(t, "web-1")
	must(t, os.Chmod(p.dir, 0o700))
	socket := "/run/ansible-lab/" + filepath.Base(p.lab.Dir)
	service := exec.Command(podman, "system", "service", "--time=0", "unix://"+socket)
	must(t, service.Start())
	t.Cleanup(func() {
		_ = service.Process.Signal(syscall.SIGTERM)
		_, _ = service.Wait(), os.Remove(socket)
	})
	p.eventually("the service", 30*time.Second, func() bool { _, err := os.Stat(socket); return err == nil })
	p.env = append(p.env, "CONTAINER_HOST=unix://"+socket)
	p.contains(p.exec(podman, "version"), "Server:")
	large := strings.Repeat("\x10\x11\x00\xff\r\n", 1<<20) // Ctrl-P and Ctrl-Q would detach.
	p.write("large", large)
	p.write("site.yml", play(recordRun, `{command: cp large copy, delegate_to: localhost}`))
	p.site("")
	p.apply()
	p.wantRunCount("web-1", 1)
	if p.read("copy") != large {
		t.Error("the file changed on its way there and back")
	}
}
