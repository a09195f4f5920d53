package sshaccess

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestConnect_hostKeyIsCheckedAsTheGuideSays(t *testing.T) {
	withEachSSH(t, func(t *testing.T, s *site) {
		h := s.declare("web-1", lab.Options{})
		spell := strings.NewReplacer("RIGHT", h.HostKey, "WRONG", s.otherKey(), "ADDRESS", h.Address, "PORT",
			fmt.Sprint(h.Port)).Replace
		for _, c := range []struct {
			checking                     job.Checking
			hostKey, knownHosts, pin     string
			usersSetting, want, pinAfter string
			usersFile, instanceID        string
		}{
			{pinAfter: "RIGHT"},
			{checking: job.Strict, want: "is not known, and host key checking is strict"},
			{usersSetting: "StrictHostKeyChecking=yes", want: "is not known"},
			{hostKey: "WRONG", checking: job.Off, want: "correct its host_key"},
			{hostKey: "WRONG", usersSetting: "NoHostAuthenticationForLocalhost=yes", want: "correct its host_key"},
			{hostKey: "WRONG", usersSetting: "KnownHostsCommand=/bin/echo * RIGHT", want: "correct its host_key"},
			{hostKey: "RIGHT root@web\n", checking: job.Strict, pin: "WRONG", pinAfter: "RIGHT"},

			{pin: "WRONG", want: "instance_id"},
			{pin: "RIGHT", checking: job.Strict, usersSetting: "StrictHostKeyChecking=no", pinAfter: "RIGHT"},
			{pin: "WRONG", checking: job.Off, pinAfter: "WRONG"},
			{pin: "WRONG", usersSetting: "StrictHostKeyChecking=no", pinAfter: "WRONG"},
			{pin: "WRONG", usersSetting: "StrictHostKeyChecking=no", checking: job.AcceptNew, want: "has changed"},

			{knownHosts: "# ours\r\n[ADDRESS]:PORT WRONG", want: "correct known_hosts"},
			{knownHosts: "[ADDRESS]:PORT WRONG", checking: job.Off},
			{knownHosts: "[web-1]:PORT WRONG", want: "correct known_hosts"},
			{
				knownHosts: "[ADDRESS]:PORT RIGHT a long comment here", checking: job.Strict, pin: "RIGHT",
				pinAfter: "RIGHT",
			},
			{knownHosts: "[ADDRESS]:PORT RIGHT", pin: "WRONG"},
			{knownHosts: "ADDRESS WRONG\nweb-1 WRONG\n[ADDRESS]:1 WRONG", pinAfter: "RIGHT"},
			{knownHosts: "ADDRESS RIGHT", checking: job.Strict},
			{knownHosts: "web-1 RIGHT", checking: job.Strict},
			{knownHosts: "ADDRESS RIGHT\n@revoked ADDRESS RIGHT", checking: job.Strict, want: "is not known"},
			{knownHosts: "*,![ADDRESS]:PORT WRONG", pinAfter: "RIGHT"},
			{knownHosts: "@revoked * WRONG", pinAfter: "RIGHT"},
			{knownHosts: "@revoked * RIGHT", want: "@revoked"},
			{knownHosts: "@revoked * RIGHT", pin: "RIGHT", want: "@revoked"},
			{knownHosts: "old.example ssh-ed25519 AAAAC3Nz\n[ADDRESS]:PORT WRONG", want: "correct known_hosts"},

			{usersFile: "cut short\n[ADDRESS]:PORT WRONG", want: "ssh-keygen -R"},
			{usersFile: "[ADDRESS]:PORT RIGHT", pinAfter: "RIGHT"},
			{usersFile: "[ADDRESS]:PORT WRONG", instanceID: "i-1", pinAfter: "RIGHT"},
			{usersFile: "[ADDRESS]:PORT WRONG", pin: "RIGHT", pinAfter: "RIGHT"},
			{usersFile: "@revoked * RIGHT", instanceID: "i-1", want: "@revoked"},
			{usersFile: "@revoked * RIGHT", pin: "RIGHT", want: "@revoked"},
			{usersFile: "@revoked * RIGHT", hostKey: "RIGHT", want: "@revoked"},
		} {
			s.Checking, s.KnownHosts, s.Hosts["web-1"] = c.checking, spell(c.knownHosts), job.Host{
				HostKey: spell(c.hostKey), InstanceID: c.instanceID,
			}
			must(t, os.WriteFile(s.Lab.Dir+"/known_hosts", []byte(spell(c.usersFile)), 0o600))
			s.pins = job.Pins{"web-1": {{Keys: spell(c.pin)}}}
			r := s.request(h)
			if c.usersSetting != "" {
				r = s.request(h, settings(spell(c.usersSetting))...)
			}
			wantError(t, fmt.Sprintf("%+v", c), s.connect(s.start(), r), c.want)
			if got := s.pins.Keys("web-1"); c.want == "" && got != spell(c.pinAfter) {
				t.Errorf("%+v: the pin is %q", c, got)
			}
			if s.wasTold("key refused") == (c.want == "") || s.wasTold("logged in to web-1") != (c.want == "") {
				t.Errorf("%+v: told %q", c, s.told)
			}
		}
	})
}

func TestConnect_taskWithCheckingOffOpensNoWayForTheOthers(t *testing.T) {
	s := newSite(t)
	h := s.declare("a", lab.Options{})
	s.pins["a"] = []job.Pin{{Keys: s.otherKey()}}
	a := s.start()
	wantError(t, "off", s.connect(a, s.request(h, settings("StrictHostKeyChecking=no")...)), "")
	wantError(t, "on", s.connect(a, s.request(h)), "has changed")
}

func TestConnect_declaredMachineUnderAnotherNameIsCheckedToo(t *testing.T) {
	s := newSite(t)
	h := s.declare("a", lab.Options{})
	s.pins["a"] = []job.Pin{{Keys: s.otherKey()}}
	r := s.request(h)
	r.Host = h.Address
	wantError(t, "by its address", s.connect(s.start(), r), "has changed")

	rsync := rsyncRequest{Host: "localhost", Arguments: []string{
		"-F", s.sshConfig, "-o", fmt.Sprint("Port=", h.Port), "-o", "StrictHostKeyChecking=no", h.Address, "rsync",
		"--server",
	}}
	_, err := s.start().connectRsync(t.Context(), rsync)
	wantError(t, "by rsync", fmt.Sprint(err), "has changed")

	s.Hosts["a"] = job.Host{Address: h.Address, Login: job.Login{Port: h.Port + 1}}
	wantError(t, "on another port", s.connect(s.start(), r), "")
}

func TestRefuseOtherSSH_namesTheSettingThatThePluginWouldIgnore(t *testing.T) {
	s := newSite(t)
	key, bastion := s.otherKey(), job.Bastion{Address: "bastion.invalid"}
	host, withKey := job.Host{Address: "a.invalid"}, job.Host{Address: "a.invalid", HostKey: key}
	for _, c := range []struct {
		ssh                           job.SSH
		host                          job.Host
		pin, name, ownArguments, want string
	}{
		{host: host},
		{host: withKey, want: "its host_key"},
		{host: withKey, name: "a.invalid", want: "its host_key"},
		{host: host, pin: key, want: "its pinned key"},
		{host: host, pin: key, ssh: job.SSH{Checking: job.Off}},
		{host: host, ssh: job.SSH{KnownHosts: "*.invalid " + key}, want: "ssh.known_hosts"},
		{host: host, ssh: job.SSH{KnownHosts: "b.invalid " + key + "\n@revoked * " + key}},
		{host: host, ssh: job.SSH{Bastion: bastion}, want: "ssh.bastion"},
		{host: host, ssh: job.SSH{Bastion: bastion}, ownArguments: "-o ProxyCommand=x"},
	} {
		s.SSH, s.pins = c.ssh, job.Pins{"a": {{Keys: c.pin}}}
		s.Hosts = map[string]job.Host{"a": c.host}
		r := otherSSHRequest{
			Host: cmp.Or(c.name, "a"), Address: "a.invalid", Plugin: "libssh", OwnArguments: c.ownArguments,
		}
		err := s.start().refuseOtherSSH(r)
		if (err != nil) != (c.want != "") || s.wasTold("abort: ") != (err != nil) || !s.wasTold(c.want) {
			t.Errorf("%+v: %v, told %q", c, err, s.told)
		}
	}
}
