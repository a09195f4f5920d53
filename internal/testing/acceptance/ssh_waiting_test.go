package acceptance

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestAccSSH_eachSerialBatchAndEachRsyncHasItsOwnWait(t *testing.T) {
	p := newProject(t, "up")
	for _, name := range []string{"batch-1", "batch-2", "rsync-1", "rsync-2"} {
		p.addHost(name, lab.Options{Stopped: true})
	}
	p.write("site.yml", `
- {hosts: batch, gather_facts: false, serial: 1, tasks: [{raw: "true", ignore_unreachable: true}]}
- hosts: rsync
  gather_facts: false
  tasks: [{ansible.posix.synchronize: {src: site.yml, dest: /dev/null}, delegate_to: localhost, throttle: 1}]
`)
	p.siteWithSSH(login+`wait_timeout = "1s"`, "", "")
	p.applyFails("no SSH connection")
	p.contains(p.logs(), "batch-1: waiting for", "batch-2: waiting for", "rsync-1: waiting for", "rsync-2: waiting for")
}

func TestAccSSH_tasksThatWaitKeepTheirOwnLimits(t *testing.T) {
	p := newProject(t, "rebooted")
	p.addHost("down", lab.Options{Stopped: true})
	p.write("site.yml", `
- {hosts: down, gather_facts: false, tasks: [{wait_for_connection: {timeout: 1}, ignore_errors: true}]}
- hosts: rebooted
  gather_facts: false
  tasks:
    - reboot: {reboot_command: "/usr/bin/env touch $LAB_DIR/down", boot_time_command: "echo up", connect_timeout: 2, reboot_timeout: 3,
               post_reboot_delay: 2}
`)
	p.siteWithSSH(login, "", "")
	cmd, out := p.startApply()
	p.eventually("the reboot", 2*time.Minute, func() bool {
		_, err := os.Stat(filepath.Join(p.hosts["rebooted"].Dir, "down"))
		return err == nil
	})
	must(t, p.hosts["rebooted"].Stop())
	if cmd.Wait() == nil {
		t.Error("the apply succeeded")
	}
	p.contains(out.String(), `task "reboot"`)
	p.lacks(p.contains(p.logs(), "timed out waiting for ping module test"), "waiting for SSH")
}

func TestAccSSH_retriesDoNotSendARejectedPasswordAgain(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.siteWithSSH("user = local.user\npassword = \"wrong-one\"\nwait_timeout = \"1s\"", "",
		"retries = 3\nretry_delay = \"1s\"")
	p.applyFails("was rejected", "at most twice")
	if sent := strings.Count(p.hosts["web-1"].Log(), "Failed password"); sent < 1 || sent > 2 {
		t.Errorf("the password was sent %d times", sent)
	}
}

// There is no Windows here. Each plugin is a stand-in that has the real one's name and options, and needs an open port.
func TestAccSSH_winrmAndPSRPHostsAreWaitedFor(t *testing.T) {
	p := newProject(t)
	for _, name := range []string{"winrm", "psrp"} {
		p.addHost(name, lab.Options{Stopped: true})
		p.write("connection_plugins/"+name+".py", fmt.Sprintf(`import socket

from ansible.plugins.connection import local

DOCUMENTATION = """
name: %[1]s
extends_documentation_fragment: [connection_pipelining]
options:
  remote_addr: {vars: [{name: ansible_host}]}
  port: {type: int, vars: [{name: ansible_port}]}
"""


class Connection(local.Connection):
    transport = "%[1]s"

    def exec_command(self, cmd, in_data=None, sudoable=True):
        socket.create_connection((self.get_option("remote_addr"), self.get_option("port"))).close()
        return 0, b"", b""
`, name))
		p.write("host_vars/"+name+".yml", "ansible_connection: "+name)
	}
	p.write("site.yml", play(`{debug: {msg: needs no connection}}`, `{raw: hostname}`))
	p.siteWithSSH(login, "", "")
	cmd, out := p.startApply()
	for name, host := range p.hosts {
		p.awaitLog(fmt.Sprintf("%s: waiting for port %d", name, host.Port))
	}
	p.contains(p.logs(), "needs no connection")
	for _, host := range p.hosts {
		listener, err := net.Listen("tcp", net.JoinHostPort(host.Address, fmt.Sprint(host.Port)))
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
	}
	if err := cmd.Wait(); err != nil {
		t.Fatal(err, out)
	}
}

func TestAccSSH_keyInAnsiblesOwnAgent(t *testing.T) {
	p := newProject(t, "web-1")
	variables, err := json.Marshal(map[string]string{"ansible_private_key": p.lab.Key.Private})
	must(t, err)
	p.write("group_vars/all.json", string(variables))
	p.write("ansible.cfg", "[connection]\nssh_agent = auto\n")
	p.write("site.yml", recordingPlaybook)
	p.siteWithSSH("user = local.user\nwait_timeout = \"1s\"", "", "")
	p.apply()
	p.wantRuns("web-1", "ran")
}

func TestAccSSH_teardownReachesManyHostsBehindABastionWithSSHDsDefaults(t *testing.T) {
	p := newProject(t)
	bastion := p.addHost("bastion", lab.Options{Config: []string{"MaxStartups 10:30:100"}})
	p.dropHost("bastion")
	for i := range 24 {
		p.addHost(fmt.Sprintf("web-%02d", i), lab.Options{})
	}
	p.write("site.yml", play(`{debug: {msg: hi}, run_once: true}`))
	p.write("down.yml", recordingPlaybook)
	ssh := fmt.Sprintf("%sbastion {\naddress = %q\nport = %d\n}", login, bastion.Address, bastion.Port)
	p.siteWithSSH(ssh, "", "forks = 24\non_destroy { playbook = \"down.yml\" }")
	p.apply()
	p.destroy()
	for name := range p.hosts {
		p.wantRuns(name, "ran")
	}
	if logins := bastion.Logins(); logins != 1 {
		t.Errorf("%d logins to the bastion", logins)
	}
	p.wantNothingLeft()
}
