package acceptance

import (
	"fmt"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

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

// The table of all cases is in the unit tests of sshaccess.
func TestAccSSH_hostKeyChecking(t *testing.T) {
	p := newProject(t, "web-1")
	host := p.hosts["web-1"]
	p.write("site.yml", recordingPlaybook)
	const strict = "host_key_checking = \"strict\"\n"
	p.siteWithSSH(login+strict, "", `environment = { ANSIBLE_HOST_KEY_CHECKING = "false" }`)
	p.applyFails("is not known, and host key checking is strict")
	p.siteWithSSH(login+strict+fmt.Sprintf(`known_hosts = "[%s]:%d %s"`, host.Address, host.Port, host.HostKey), "", "")
	p.apply()
	p.siteWithSSH(login+strict, `host_key = "${host.value.host_key} root@web\n"`, "triggers = 1")
	p.apply()

	// The user's own setting takes precedence over our default, and keeps the pin for a run that checks again.
	pinned := p.rebuild("web-1")
	p.write("ansible.cfg", "[defaults]\nhost_key_checking = False\n")
	p.siteWithSSH(login, "", "triggers = 2")
	p.apply()
	p.checkState(p.has(site, "host_keys/web-1", fmt.Sprintf("%q", pinned)))
	p.siteWithSSH(login+`host_key_checking = "accept-new"`, "", "triggers = 3")
	p.applyFails("has changed")
	p.wantRunCount("web-1", 3)
}

func TestAccSSH_hostsFromTextUseTheUsersKnownHostsAndNeverWriteIt(t *testing.T) {
	p := newProject(t, "web-1")
	host := p.hosts["web-1"]
	p.write("site.yml", recordingPlaybook)
	p.write("my known_hosts", "")
	p.write("ssh_config", fmt.Sprintf("Host alias\n HostName %s\n Port %d\n UserKnownHostsFile %q\n", host.Address,
		host.Port, p.path("my known_hosts")))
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

func TestAccSSH_knownHostsCanNameACertificateAuthority(t *testing.T) {
	p := newProject(t, "plain")
	signed := p.addHost("signed", lab.Options{
		Stopped: true, Config: []string{"HostCertificate " + p.path("host-cert.pub")},
	})
	p.write("host.pub", signed.HostKey)
	p.exec("ssh-keygen", "-q", "-s", p.lab.KeyFile, "-h", "-I", "test", "-n", signed.Address, "host.pub")
	must(t, signed.Start())
	p.write("site.yml", recordingPlaybook)
	authority := login + fmt.Sprintf("known_hosts = \"@cert-authority * %s\"", p.lab.Key.Public)
	p.siteWithSSH(authority, "", `limit = ["signed"]`)
	p.apply()
	p.wantRuns("signed", "ran")
	p.siteWithSSH(authority, "", `limit = ["plain"]`)
	p.applyFails("the host key of plain", "is not known")
	p.wantRuns("plain")
}
