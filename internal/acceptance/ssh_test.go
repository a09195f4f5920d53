package acceptance

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/lab"
)

// siteWithSSH is site with an ssh block of the test's own, and more fields for each host.
func (p *project) siteWithSSH(ssh, hostFields, attributes string) {
	blocks := strings.NewReplacer("  SSH", "  ssh {\n"+ssh+"\n}", "groups  =", hostFields+"\n groups =").Replace(labBlocks)
	p.config("resource \"ansible_run\" \"site\" {\n  playbook = \"site.yml\"\n" + attributes + blocks + "\n}\n")
}

const login = "user = local.user\nprivate_key = local.key\n"

func fingerprintOf(t *testing.T, publicKey string) string {
	t.Helper()
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(publicKey))
	must(t, err)
	return ssh.FingerprintSHA256(key)
}

// rebuild gives a host a new key at the same address, and returns the old one.
func (p *project) rebuild(name string) string {
	host := p.hosts[name]
	old := host.HostKey
	must(p.t, host.Stop())
	must(p.t, host.NewHostKey())
	must(p.t, host.Start())
	p.writeLocals()
	return old
}

func TestAccCore_waitsForLateSSHDAndLateKey(t *testing.T) {
	p := newProject(t)
	late := p.addHost("web-1", lab.Options{Stopped: true})
	must(t, late.Authorize())
	p.addHost("idle-1", lab.Options{Stopped: true})
	p.write("site.yml", strings.Replace(recordingPlaybook, "all", "web", 1))
	p.siteWithSSH(login, "", "")
	cmd, out := p.startApply()
	p.awaitLog("web-1: waiting for SSH: connect to host")
	time.Sleep(15 * time.Second)
	must(t, late.Start())
	p.awaitLog("Permission denied")
	// cloud-init also replaces the host key that an image came with.
	p.rebuild("web-1")
	time.Sleep(10 * time.Second)
	must(t, late.Authorize(p.lab.Key.Public))
	if err := cmd.Wait(); err != nil {
		t.Fatal(err, out)
	}
	p.wantRuns("web-1", "ran")
	p.lacks(p.logs(), "idle-1")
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
		fmt.Sprintf("no SSH connection to %s@%s:%d after", p.lab.User, first.Address, first.Port), "Connection refused", "web-ok finished")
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
	p.script(filepath.Join(dir, "bin/cloud-init"), "#!/bin/sh\necho asked >>$LAB_DIR/asked\necho \"status: $(cat $LAB_DIR/status)\"\n")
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
	p.contains(p.apply(), "Warning", "cloud-init was still running on web-1 after 2s")
	p.wantRuns("web-1", "done", "running", "running", "running")
}

func TestAccCore_changedHostKeyStopsTheRunUntilInstanceIDChanges(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("site.yml", play(`{raw: "true"}`, recordRun))
	p.siteWithSSH(login, `instance_id = "i-1"`, "")
	p.apply()
	old := p.rebuild("web-1")
	p.siteWithSSH(login, `instance_id = "i-1"`, "triggers = 1")
	for range 2 {
		p.applyFails("Host key was not accepted", "the host key of web-1", "has changed", "instance_id",
			"expected: "+fingerprintOf(t, old), "presented: "+fingerprintOf(t, p.hosts["web-1"].HostKey))
	}
	p.wantRuns("web-1", "ran")
	p.wantRuns("web-2", "ran")

	p.siteWithSSH(login, `instance_id = "i-2"`, "triggers = 1")
	p.apply()
	p.wantRuns("web-1", "ran", "ran")
	p.checkState(p.has(site, "host_keys/web-1", fmt.Sprintf("%q", p.hosts["web-1"].HostKey)))
}

func TestAccSSH_hostKeyChecking(t *testing.T) {
	p := newProject(t, "web-1")
	host := p.hosts["web-1"]
	other, err := lab.NewKey()
	must(t, err)
	p.write("site.yml", recordingPlaybook)
	byAddress := func(key string) string {
		return fmt.Sprintf("known_hosts = \"# ours\\r\\n[%s]:%d %s\"\n", host.Address, host.Port, key)
	}
	const strict = "host_key_checking = \"strict\"\n"
	succeeded := 0
	for i, c := range []struct{ ssh, host, attributes, failure string }{
		{ssh: strict, failure: "is not known, and host key checking is strict"},
		{host: fmt.Sprintf("host_key = %q", other.Public), failure: "correct its host_key"},
		{ssh: byAddress(other.Public), failure: "correct known_hosts"},
		{ssh: byAddress(other.Public) + `host_key_checking = "off"`},
		{ssh: strict + byAddress(host.HostKey)},
		{ssh: strict + fmt.Sprintf(`known_hosts = "web-1 %s"`, host.HostKey)},
		{ssh: strict, host: `host_key = "${host.value.host_key} root@web\n"`},
		{ssh: strict, attributes: `environment = { ANSIBLE_HOST_KEY_CHECKING = "false" }`},
	} {
		p.siteWithSSH(login+c.ssh, c.host, fmt.Sprintf("triggers = %d\n%s", i, c.attributes))
		if c.failure != "" {
			p.applyFails(c.failure)
		} else {
			p.apply()
			succeeded++
		}
		p.wantRunCount("web-1", succeeded)
	}

	// The user's own setting beats our default, and an explicit input beats it.
	p.rebuild("web-1")
	p.write("ansible.cfg", "[defaults]\nhost_key_checking = False\n")
	p.siteWithSSH(login+`host_key_checking = "accept-new"`, "", "")
	p.applyFails("has changed")
	p.siteWithSSH(login, "", "")
	p.apply()
}

func TestAccSSH_hostsFromTextUseTheUsersKnownHostsAndNeverWriteIt(t *testing.T) {
	p := newProject(t, "web-1")
	host := p.hosts["web-1"]
	p.write("site.yml", recordingPlaybook)
	p.write("my known_hosts", "")
	p.write("ssh_config", fmt.Sprintf("Host alias\n HostName %s\n Port %d\n UserKnownHostsFile %q\n", host.Address, host.Port, p.path("my known_hosts")))
	configure := func(trigger int) {
		p.config(fmt.Sprintf(`
resource "ansible_run" "site" {
  playbook  = "site.yml"
  inventory = "alias ansible_ssh_common_args='-F ssh_config'"
  triggers  = %d
  SSH
}`, trigger))
	}
	configure(1)
	p.apply()
	if got := p.read("my known_hosts"); got != "" {
		t.Errorf("known_hosts was written: %q", got)
	}
	p.write("my known_hosts", fmt.Sprintf("[%s]:%d %s\n", host.Address, host.Port, p.rebuild("web-1")))
	configure(2)
	p.applyFails("has changed", "expected: SHA256:", "my known_hosts:1", "ssh-keygen -R")
	p.wantRuns("web-1", "ran")
}

func TestAccSSH_keysInEveryFormLogIn(t *testing.T) {
	p := newProject(t)
	p.write("site.yml", recordingPlaybook)
	keygen := func(name string, args ...string) {
		p.exec("ssh-keygen", append([]string{"-q", "-f", name, "-N"}, args...)...)
	}
	keygen("ecdsa", "", "-t", "ecdsa")
	keygen("pem", "", "-t", "rsa", "-b", "2048", "-m", "PEM")
	keygen("pkcs8", "", "-t", "ecdsa", "-m", "PKCS8")
	keygen("locked", "two words", "-t", "ed25519")
	keygen("lockedpem", "two words", "-t", "rsa", "-b", "2048", "-m", "PEM")
	for _, name := range []string{"crlf", "bare", "indented", "signed", "ca"} {
		keygen(name, "", "-t", "ed25519")
	}
	p.write("crlf", "\uFEFF"+strings.ReplaceAll(p.read("crlf"), "\n", "\r\n"))
	p.write("bare", strings.TrimSpace(p.read("bare")))
	p.write("indented", "  "+strings.ReplaceAll(p.read("indented"), "\n", "\n  "))
	p.exec("ssh-keygen", "-q", "-s", "ca", "-I", "test", "-n", p.lab.User, "signed.pub")
	names := []string{"ecdsa", "pem", "pkcs8", "locked", "lockedpem", "crlf", "bare", "indented"}
	for _, name := range names {
		must(t, p.addHost(name, lab.Options{}).Authorize(p.read(name+".pub")))
	}
	must(t, p.addHost("signed", lab.Options{Config: []string{"TrustedUserCAKeys " + p.path("ca.pub")}}).Authorize())
	p.siteWithSSH(`user = local.user
		private_key = file("signed")
		certificate = file("signed-cert.pub")
		passphrase = "two words"
		wait_timeout = "5s"`, `private_key = host.key == "signed" ? null : file(host.key)`, "")
	p.apply()
	for _, name := range append(names, "signed") {
		p.wantRuns(name, "ran")
	}
}

func TestAccSSH_malformedKeyFailsAtPlan(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.exec("ssh-keygen", "-q", "-f", "locked", "-N", "right", "-t", "ed25519")
	p.exec("ssh-keygen", "-q", "-s", p.lab.KeyFile, "-I", "test", "locked.pub")
	for ssh, want := range map[string]string{
		`private_key = local.key_file`:                                     "ssh.private_key: this looks like a path",
		`private_key_wo = file("locked.pub")`:                              "ssh.private_key_wo: this is a public key",
		`private_key = file("locked")`:                                     "set passphrase",
		"private_key = file(\"locked\")\npassphrase = \"wrong\"":           "the passphrase does not open the key",
		`private_key = substr(local.key, 0, 200)`:                          "damaged",
		`private_key = replace(local.key, "\n", " ")`:                      "lost its line breaks",
		"private_key = local.key\ncertificate = file(\"locked-cert.pub\")": "the certificate is for another key",
		"private_key = local.key\nprivate_key_file = local.key_file":       "keep one of them",
		`known_hosts = "~/.ssh/known_hosts"`:                               "pass its content with file()",
	} {
		p.siteWithSSH(ssh, "", "")
		p.lacks(p.planFails(want), strings.Split(p.lab.Key.Private, "\n")[2])
	}
	p.siteWithSSH("", `private_key = "id_rsa"`, "")
	p.planFails("host[0].private_key: this looks like a path")
}

// userAgent serves an agent of the user's own, with some keys that no host knows before the given ones.
func (p *project) userAgent(decoys int, keys ...lab.Key) {
	keyring := agent.NewKeyring()
	for range decoys {
		decoy, err := lab.NewKey()
		must(p.t, err)
		keys = append([]lab.Key{decoy}, keys...)
	}
	for _, key := range keys {
		private, err := ssh.ParseRawPrivateKey([]byte(key.Private))
		must(p.t, err)
		must(p.t, keyring.Add(agent.AddedKey{PrivateKey: private, Comment: "users-own"}))
	}
	listener, err := net.Listen("unix", filepath.Join(p.home, "agent"))
	must(p.t, err)
	p.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				if agent.ServeAgent(keyring, conn) == io.EOF {
					_ = conn.Close()
				}
			}()
		}
	}()
	p.env = append(p.env, "SSH_AUTH_SOCK="+listener.Addr().String())
}

func TestAccSSH_usersAgentServesWhenNoKeyIsGiven(t *testing.T) {
	p := newProject(t, "web-1")
	p.userAgent(1, p.lab.Key)
	p.write("site.yml", recordingPlaybook)
	p.siteWithSSH("user = local.user", "", "")
	p.apply()
	p.wantRuns("web-1", "ran")
}

func TestAccSSH_crowdedAgentIsForwardedAndNotOffered(t *testing.T) {
	p := newProject(t, "web-1")
	p.userAgent(11)
	p.write("site.yml", play(`{shell: 'ssh-add -L | grep -c users-own > "$LAB_DIR/forwarded"'}`))
	p.site(`group_vars = { all = { ansible_ssh_extra_args = "-o ForwardAgent=yes" } }`)
	p.apply()
	p.wantFile("web-1", "forwarded", "11\n")
}

func TestAccCore_whateverPlainAnsibleReaches(t *testing.T) {
	p := newProject(t, "plain", "proxied", "aliased", "ownkey", "added", "delegate", "jump")
	h := p.hosts
	own, err := lab.NewKey()
	must(t, err)
	must(t, h["ownkey"].Authorize(own.Public))
	must(t, os.WriteFile(p.path("own_key"), []byte(own.Private), 0o600))
	p.write("ssh_config", fmt.Sprintf("Host nickname\n HostName %s\n Port %d\n", h["aliased"].Address, h["aliased"].Port))
	p.write("group_vars/all.yml", "ansible_user: "+p.lab.User)
	p.write("group_vars/own.yml", "ansible_ssh_private_key_file: own_key\nansible_ssh_port: 1\n")
	p.write("group_vars/behind.yml", fmt.Sprintf(
		`ansible_ssh_common_args: -o ProxyCommand="ssh -i %s -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -p %d -W %%h:%%p %s"`,
		p.lab.KeyFile, h["jump"].Port, h["jump"].Address))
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
		t.Errorf("local = %q, box = %q, logins on the jump host = %d", p.read("local"), p.read("runs"), h["jump"].Logins())
	}
	p.checkState(p.has(site, "host_keys/plain", fmt.Sprintf("%q", h["plain"].HostKey)), p.has(site, "host_keys/delegate", fmt.Sprintf("%q", h["delegate"].HostKey)))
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
