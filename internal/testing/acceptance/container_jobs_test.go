//go:build container

package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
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
	p.write("site.yml", play(`{debug: {msg: "the user is {{ lookup('pipe', 'id -u') }}"}}`))
	p.config(`
resource "ansible_playbook" "site" {
  name     = "localhost"
  playbook = "site.yml"
}
output "out" { value = ansible_playbook.site.ansible_playbook_stdout }`)
	p.contains(p.apply(), "the user is 1000")
}

// startEngine starts podman's service, which also has Docker's API, and returns its address. It runs as an account
// that cannot read the project, as an engine on another machine cannot.
func (p *project) startEngine() string {
	must(p.t, os.Chmod(p.dir, 0o700))
	socket := "/run/ansible-lab/" + filepath.Base(p.lab.Dir)
	service := exec.Command(podman, "system", "service", "--time=0", "unix://"+socket)
	must(p.t, service.Start())
	p.t.Cleanup(func() {
		_ = service.Process.Signal(syscall.SIGTERM)
		_, _ = service.Wait(), os.Remove(socket)
	})
	p.eventually("the service", 30*time.Second, func() bool { _, err := os.Stat(socket); return err == nil })
	return "unix://" + socket
}

func (p *project) wantLargeFileToComeBack() {
	large := strings.Repeat("\x10\x11\x00\xff\r\n", 1<<20) // Ctrl-P and Ctrl-Q would detach.
	p.write("large", large)
	p.write("site.yml", play(recordRun, `{command: cp large copy, delegate_to: localhost}`))
	p.site("")
	p.apply()
	p.wantRunCount("web-1", 1)
	if p.read("copy") != large {
		p.t.Error("the file changed on its way there and back")
	}
}

func TestAccContainer_remoteEngine(t *testing.T) {
	p := newContainerProject(t, "web-1")
	p.env = append(p.env, "CONTAINER_HOST="+p.startEngine())
	p.contains(p.exec(podman, "version"), "Server:")
	p.wantLargeFileToComeBack()
}

func TestAccContainer_docker(t *testing.T) {
	p := newProject(t, "web-1")
	p.withOnly("docker")
	p.useContainer()
	p.env = append(p.env, "DOCKER_HOST="+p.startEngine())
	p.wantLargeFileToComeBack()
}

func TestAccContainer_dockerOverSSH(t *testing.T) {
	p := newProject(t, "web-1")
	p.withOnly("docker")
	p.useContainer()
	engine, err := p.lab.Add("engine", lab.Options{})
	must(t, err)
	p.script(engine.Dir+"/bin/docker", fmt.Sprintf("#!/bin/sh\nDOCKER_HOST=%s exec %q \"$@\"\n", p.startEngine(),
		lookPath(t, "docker")))
	// This stands for the user's ~/.ssh, which ssh takes from the account and not from HOME.
	p.write(p.home+"/known_hosts", fmt.Sprintf("[%s]:%d %s\n", engine.Address, engine.Port, engine.HostKey))
	p.script(p.lab.Dir+"/bin/ssh", fmt.Sprintf("#!/bin/sh\nexec %q -i %q -o UserKnownHostsFile=%q \"$@\"\n",
		lookPath(t, "ssh"), p.lab.KeyFile, p.home+"/known_hosts"))
	p.env = append(p.env, fmt.Sprintf("DOCKER_HOST=ssh://%s@%s:%d", p.lab.User, engine.Address, engine.Port))
	p.wantLargeFileToComeBack()
	p.contains(engine.Log(), "Accepted publickey")
}
