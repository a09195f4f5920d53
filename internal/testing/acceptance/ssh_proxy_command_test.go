package acceptance

import (
	"fmt"
	"strings"
	"testing"
)

// cloudCLI stands in for a tunnel that takes an instance's ID. The files beside it decide how it behaves.
const cloudCLI = `#!/bin/bash
cd "${0%/*}"
printf '%s\n' "$*" >> calls
if [ -e expired ]; then
  echo "An error occurred (ExpiredTokenException) when calling the StartSession operation: The token is expired" >&2
  echo "Log in again." >&2
  exit 254
fi
if [ -e missing ] || [ "$(wc -l < calls)" -le 3 ]; then
  echo "An error occurred (TargetNotConnected) when calling the StartSession operation" >&2
  exit 254
fi
[ ! -e slow ] || { rm slow; sleep 11; }
exec 3<>"/dev/tcp/$(cat "$1")/$2"
cat <&3 &
cat >&3
kill $!
`

func TestAccSSH_proxyCommand(t *testing.T) {
	const dir = "it's a 100% tunnel/"
	p := newProject(t, "web-1")
	p.script(dir+"cli", cloudCLI)
	p.write(dir+"i-0abc", p.hosts["web-1"].Address)
	p.write(dir+"slow", "")
	p.write("site.yml", play(recordRun, "{ping: }"))
	configure := func(hosts, word string) {
		p.config(fmt.Sprintf(`
provider "ansible" {
  ssh { proxy_command = ["./it's a 100%%%% tunnel/cli", "%%h", "%%p", "%%r", %q] }
}
resource "ansible_run" "site" {
  playbook = "site.yml"
  hosts    = { for name in [%s] : name => { address = "i-0abc", port = local.hosts.web-1.port } }
  allow_no_hosts = true
  on_host_removed { playbook = "site.yml" }
  ssh {
    user             = local.user
    private_key_file = local.key_file
  }
}`, word, hosts))
	}
	configure(`"web-1"`, "$(touch by-a-shell); *")
	p.apply()
	p.wantRuns("web-1", "ran")
	call := fmt.Sprintf("i-0abc %d %s $(touch by-a-shell); *\n", p.hosts["web-1"].Port, p.lab.User)
	if calls := p.read(dir + "calls"); calls != strings.Repeat(call, 4) {
		t.Errorf("the calls were\n%s", calls)
	}
	p.checkState(p.has(site, "host_keys/web-1", fmt.Sprintf("%q", p.hosts["web-1"].HostKey)))

	configure(`"web-1"`, "other")
	p.env = []string{"TF_ANSIBLE_REPLAY=replay"}
	p.planEmpty()
	p.contains(p.withReplay("replay/site", "ansible all -m ping"), "pong")

	configure("", "other")
	p.write(dir+"expired", "")
	p.applyFails("Teardown", "ExpiredTokenException", "Log in again.", "web-1 is not gone")
	p.remove(dir + "expired")
	p.write(dir+"missing", "")
	p.contains(p.apply(), "Some hosts could not be reached", "TargetNotConnected")
}

func TestAccSSH_proxyCommandIsValidated(t *testing.T) {
	p := newProject(t, "web-1")
	for ssh, want := range map[string]string{
		`proxy_command = []`:                                    "names no program",
		`proxy_command = ["nc %h %p"]`:                          "give each word an element",
		`proxy_command = ["nc", "%n"]`:                          "write a percent sign as %%",
		`proxy_command = ["nc\n"]`:                              "line break",
		"proxy_command = [\"nc\"]\nbastion { address = \"a\" }": "ssh.bastion is set too",
	} {
		p.siteWithSSH(ssh, "", "")
		p.planFails("ssh.proxy_command", want)
	}
}
