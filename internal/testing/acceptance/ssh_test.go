package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// siteWithSSH is site with an ssh block of the test's own, and more fields for each host.
func (p *project) siteWithSSH(ssh, hostFields, attributes string) {
	blocks := strings.NewReplacer("  SSH", "  ssh {\n"+ssh+"\n}", "groups  =", hostFields+"\n groups =").Replace(
		labBlocks)
	p.config("resource \"ansible_run\" \"site\" {\n  playbook = \"site.yml\"\n" + attributes + blocks + "\n}\n")
}

const login = "user = local.user\nprivate_key = local.key\n"

func TestAccCore_waitsForLateSSHDAndLateKey(t *testing.T) {
	p := newProject(t)
	late := p.addHost("web-1", lab.Options{Stopped: true})
	must(t, late.Authorize())
	p.addHost("idle-1", lab.Options{Stopped: true})
	p.write("site.yml", strings.Replace(recordingPlaybook, "all", "web", 1))
	p.siteWithSSH(login, "", "")
	cmd, out := p.startApply()
	p.awaitLog("web-1: waiting for SSH: connect to host")
	must(t, late.Start())
	p.awaitLog("Permission denied")
	// cloud-init also replaces the host key that an image came with.
	p.rebuild("web-1")
	must(t, late.Authorize(p.lab.Key.Public))
	if err := cmd.Wait(); err != nil {
		t.Fatal(err, out)
	}
	p.wantRuns("web-1", "ran")
	p.lacks(p.logs(), "idle-1: ")
	p.checkState(p.has(site, "host_keys", fmt.Sprintf(`{"web-1":%q}`, late.HostKey)))
}

func TestAccSSH_hostsThatNeverComeUpShareOneWait(t *testing.T) {
	p := newProject(t, "web-ok")
	for i := range 20 {
		p.addHost(fmt.Sprintf("web-%02d", i), lab.Options{Stopped: true})
	}
	p.write("site.yml", recordingPlaybook)
	p.siteWithSSH(login+`wait_timeout = "5s"`, "", "forks = 2")
	first := p.hosts["web-00"]
	p.applyFails("Playbook failed on 20 of 21 hosts", "web-00: unreachable",
		fmt.Sprintf("no SSH connection to %s@%s:%d after", p.lab.User, first.Address, first.Port), "Connection refused",
		"web-ok finished")
	p.wantRuns("web-ok", "ran")
	// The others got their one attempt when the time was up.
	if waited := strings.Count(p.logs(), "waiting for SSH"); waited != 2 {
		t.Errorf("%d hosts were waited for, want the first 2:\n%s", waited, p.logs())
	}
}

func TestAccSSH_rejectedLoginOnAKnownHostIsNotRetried(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.site("")
	p.apply()
	must(t, p.hosts["web-1"].Authorize())
	p.site("triggers = 1")
	p.applyFails("was rejected", "Permission denied")
	p.lacks(p.logs(), "waiting for")
}

func TestAccSSH_waitsForCloudInitOnANewHost(t *testing.T) {
	p := newProject(t, "web-1")
	dir := p.hosts["web-1"].Dir
	p.script(filepath.Join(dir, "bin/cloud-init"),
		"#!/bin/sh\necho asked >>$LAB_DIR/asked\necho \"status: $(cat $LAB_DIR/status)\"\n")
	p.write(filepath.Join(dir, "status"), "running")
	p.write("site.yml", play(`{raw: 'cat "$LAB_DIR/status" >> "$LAB_DIR/runs"; echo >> "$LAB_DIR/runs"'}`))
	p.site("")
	cmd, out := p.startApply()
	p.awaitLog("web-1: waiting for cloud-init")
	p.write(filepath.Join(dir, "status.new"), "done")
	must(t, os.Rename(filepath.Join(dir, "status.new"), filepath.Join(dir, "status")))
	if err := cmd.Wait(); err != nil {
		t.Fatal(err, out)
	}

	p.write(filepath.Join(dir, "status"), "running")
	p.remove(filepath.Join(dir, "asked"))
	p.site("triggers = 1")
	p.apply()
	p.siteWithSSH(login+"wait_for_cloud_init = false", `instance_id = "2"`, "")
	p.apply()
	p.wantFile("web-1", "asked", "")

	p.siteWithSSH(login+`wait_timeout = "2s"`, `instance_id = "3"`, "")
	p.applyFails("is not ready after", "cloud-init is still running")
	p.wantRuns("web-1", "done", "running", "running")
}

func TestAccCore_whateverPlainAnsibleReaches(t *testing.T) {
	p := newProject(t, "plain", "proxied", "aliased", "ownkey", "added", "delegate", "jump")
	h := p.hosts
	own, err := lab.NewKey()
	must(t, err)
	must(t, h["ownkey"].Authorize(own.Public))
	must(t, h["jump"].Authorize(own.Public))
	must(t, os.WriteFile(p.path("own_key"), []byte(own.Private), 0o600))
	p.write("ssh_config", fmt.Sprintf("Host nickname\n HostName %s\n Port %d\n", h["aliased"].Address,
		h["aliased"].Port))
	p.write("group_vars/all.yml", "ansible_user: "+p.lab.User)
	p.write("group_vars/own.yml", "ansible_ssh_private_key_file: own_key\nansible_ssh_port: 1\n")
	p.write("group_vars/behind.yml", fmt.Sprintf(
		`ansible_ssh_common_args: -o ProxyCommand="ssh -i %s -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -p %d -W %%h:%%p %s"`,
		p.path("own_key"), h["jump"].Port, p.lab.User+"@"+h["jump"].Address))
	p.write("connection_plugins/boxed.py", `import os
import subprocess

from ansible.plugins.connection.local import Connection as Local

DOCUMENTATION = "name: boxed\nshort_description: a connection of the user's own\nextends_documentation_fragment: [connection_pipelining]"


class Connection(Local):
    def exec_command(self, cmd, in_data=None, sudoable=True):
        env = {**os.environ, "LAB_HOST": "box", "LAB_DIR": os.getcwd()}
        done = subprocess.run(cmd, shell=True, input=in_data, capture_output=True, env=env, check=False)
        return done.returncode, done.stdout, done.stderr
`)
	const whoAmI = `{raw: 'echo $LAB_HOST >> "$LAB_DIR/runs"'}`
	p.write("site.yml", fmt.Sprintf(`
- hosts: all:!delegate:!here
  gather_facts: false
  tasks:
    - %[1]s
- hosts: here
  gather_facts: false
  tasks:
    - copy: {content: local, dest: "{{ playbook_dir }}/local"}
    - add_host: {name: added, ansible_host: %[2]s, ansible_port: %[3]d}
    - {raw: 'echo $LAB_HOST >> "$LAB_DIR/runs"', delegate_to: delegate}
- hosts: added
  gather_facts: false
  tasks:
    - %[1]s
`, whoAmI, h["added"].Address, h["added"].Port))
	p.config(`
resource "ansible_run" "site" {
  playbook = "site.yml"
  dynamic "host" {
    for_each = { plain = [], proxied = ["behind"], ownkey = ["own"], delegate = [] }
    content {
      name    = host.key
      address = local.hosts[host.key].address
      port    = local.hosts[host.key].port
      groups  = host.value
    }
  }
  host { name = "nickname" }
  host { name = "here" }
  host { name = "box" }
  host_vars = {
    plain    = { ansible_connection = "ssh" }
    delegate = { ansible_connection = "ansible.builtin.ssh" }
    nickname = { ansible_ssh_common_args = "-F ssh_config" }
    here     = { ansible_connection = "local", ansible_python_interpreter = provider::ansible::jinja("{{ ansible_playbook_python }}") }
    box      = { ansible_connection = "boxed" }
  }
  ssh {
    user         = "overridden"
    private_key  = local.key
    wait_timeout = "5s"
  }
}`)
	p.apply()
	for _, name := range []string{"plain", "proxied", "aliased", "ownkey", "added", "delegate"} {
		p.wantRuns(name, name)
	}
	if p.read("local") != "local" || p.read("runs") != "box\n" || h["jump"].Logins() == 0 {
		t.Errorf("local = %q, box = %q, logins on the jump host = %d", p.read("local"), p.read("runs"),
			h["jump"].Logins())
	}
	p.checkState(p.has(site, "host_keys/plain", fmt.Sprintf("%q", h["plain"].HostKey)),
		p.has(site, "host_keys/delegate", fmt.Sprintf("%q", h["delegate"].HostKey)))
	p.planEmpty()
	p.wantNothingLeft()
}

func TestAccSSH_providerDefaultsFillTheRunsBlock(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.write("ansible.cfg", "[defaults]\nremote_user = nobody\nremote_port = 1\n")
	p.config(`
provider "ansible" {
  ssh {
    user         = "overridden"
    port         = local.hosts.web-1.port
    private_key  = local.key
    wait_timeout = "5s"
  }
}
resource "ansible_run" "site" {
  playbook = "site.yml"
  host {
    name    = "web-1"
    address = local.hosts.web-1.address
  }
  ssh { user = local.user }
}`)
	p.apply()
	p.wantRuns("web-1", "ran")
	p.lacks(p.read("terraform.tfstate"), "PRIVATE KEY")
}

func TestAccSSH_dockerAndWinRMHostsAreLeftToTheirOwnPlugins(t *testing.T) {
	p := newProject(t)
	p.addHost("windows", lab.Options{Stopped: true})
	p.script("bin/docker", `#!/bin/sh
case " $* " in
*" exec "*) while [ "$1" != box ]; do shift || exit; done; shift; LAB_DIR=$PWD exec "$@" ;;
*" version "*) echo "'24.0.0'" ;;
esac
`)
	// There is no Windows here: the library's stand-in only shows that the host got as far as its plugin.
	p.write("python/winrm/__init__.py", "raise ImportError('reached the winrm plugin')\n")
	p.write("site.yml", recordingPlaybook)
	p.env = []string{"PATH=" + p.path("bin") + ":" + os.Getenv("PATH"), "PYTHONPATH=" + p.path("python")}
	p.config(`
resource "ansible_run" "site" {
  playbook  = "site.yml"
  host_vars = {
    app     = { ansible_connection = "community.docker.docker", ansible_docker_host = "box" }
    windows = { ansible_connection = "winrm" }
  }
  host {
    name    = "app"
    address = "not-the-container"
  }
  host {
    name    = "windows"
    address = local.hosts.windows.address
    port    = local.hosts.windows.port
  }
  SSH
}`)
	p.applyFails("Playbook failed on 1 of 2 hosts", "windows: task", "reached the winrm plugin", "app finished")
	p.lacks(p.logs(), "waiting for")
	if got := p.read("runs"); got != "ran\n" {
		t.Errorf("in the container: %q", got)
	}
}
