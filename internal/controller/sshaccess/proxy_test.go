package sshaccess

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// openMaster logs in as the user would by hand, and leaves the connection open on a socket.
func (s *site) openMaster(h *lab.Host, socket string) {
	cmd := exec.CommandContext(s.t.Context(), "ssh", "-F", s.sshConfig, "-MN", "-S", socket, "-p", fmt.Sprint(h.Port),
		"-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", h.Address)
	must(s.t, cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Wait() })
	s.eventually("the master", (&connection{hop: &hop{socket: socket}}).isOpenHop)
}

// ownProxies returns the ways in which users send a connection through a jump host.
func (s *site) ownProxies(jump *lab.Host) map[string][]string {
	ssh := fmt.Sprintf("ssh -F %s -p %d", s.sshConfig, jump.Port)
	script := filepath.Join(s.Lab.Dir, "tunnel")
	writeScript(s.t, script, fmt.Sprintf("#!/bin/sh\nexec %s -W $1:$2 %s\n", ssh, jump.Address))
	return map[string][]string{
		"-J":           {"-J", fmt.Sprintf("%s:%d", jump.Address, jump.Port)},
		"ProxyCommand": settings(fmt.Sprintf("ProxyCommand=%s %s -qW %%h:%%p", ssh, jump.Address)),
		"script":       settings("ProxyCommand=" + script + " %h %p"),
	}
}

func TestConnect_usersControlSocketIsNeverUsed(t *testing.T) {
	withEachSSH(t, func(t *testing.T, s *site) {
		h, jump := s.declare("a", lab.Options{}), s.declare("jump", lab.Options{})
		socket, jumpSocket := filepath.Join(s.Lab.Dir, "m"), filepath.Join(s.Lab.Dir, "j")
		s.openMaster(h, socket)
		s.openMaster(jump, jumpSocket)
		s.configure(fmt.Sprintf("Host %s\nControlPath %s\nHost %s\nControlPath %s\n", h.Address, socket, jump.Address,
			jumpSocket))
		for name, proxy := range s.ownProxies(jump) {
			a := s.start()
			wantError(t, name, s.connect(a, s.request(h, proxy...)), "the host key of the jump host")
			wantError(t, name, a.WhyNotGone("a"), "was not accepted")
		}

		s.Hosts["a"] = job.Host{HostKey: s.otherKey()}
		r := s.request(h)
		r.Command = r.Command[:5]
		wantError(t, "in the configuration", s.connect(s.start(), r), "has changed")
		for _, arguments := range [][]string{{"-S", socket}, {"-qS" + socket}, settings("ControlPath " + socket)} {
			wantError(t, arguments[0], s.connect(s.start(), s.request(h, arguments...)), "has changed")
		}
	})
}

func TestConnect_hostsBehindOneHopShareItsLogin(t *testing.T) {
	withEachSSH(t, func(t *testing.T, s *site) {
		jump := s.declare("jump", lab.Options{Config: []string{"MaxStartups 2", "MaxSessions 0"}})
		var hosts []*lab.Host
		for i := range 6 {
			hosts = append(hosts, s.declare(fmt.Sprint("h", i), lab.Options{}))
		}
		s.know(jump)
		s.NoWait = true
		ways := s.ownProxies(jump)
		for _, way := range []string{"-J", "ProxyCommand", "bastion"} {
			if way == "bastion" {
				s.useBastion(jump)
				ways[way] = []string{"-J", "overridden.invalid"}
			}
			a, before := s.start(), jump.Logins()
			var all sync.WaitGroup
			for _, h := range hosts {
				all.Go(func() { wantError(t, way, s.connect(a, s.request(h, ways[way]...)), "") })
			}
			all.Wait()
			// What Ansible runs without a control master goes the same way.
			r, err := a.connect(t.Context(), s.request(hosts[0], ways[way]...))
			must(t, err)
			argv := slices.Concat([]string{"ssh"}, settings("ControlPath=none"), r.Arguments,
				[]string{hosts[0].Address, "echo $LAB_HOST"})
			result, err := a.run(t.Context(), argv, r.Env)
			if logins := jump.Logins() - before; logins != 1 || err != nil || result.stdout != "h0\n" {
				t.Errorf("%s: %d logins to the jump host; %+v, %v", way, logins, result, err)
			}
			a.Close()
			if slices.ContainsFunc(a.connections, (*connection).isOpenHop) {
				t.Errorf("%s: the master outlived the run", way)
			}
		}
	})
}

func TestConnect_chainOfJumpHosts(t *testing.T) {
	withEachSSH(t, func(t *testing.T, s *site) {
		h, first, second := s.declare("a", lab.Options{}), s.declare("1", lab.Options{}), s.declare("2", lab.Options{})
		s.configure(fmt.Sprintf("Host first\nHostName %s\nPort %d\nHost second\nHostName %s\nPort %d\n"+
			"Host first second\nStrictHostKeyChecking no\nHost x\nProxyJump y\nHost y\nProxyJump x\n",
			first.Address, first.Port, second.Address, second.Port))
		wantError(t, "the chain", s.connect(s.start(), s.request(h, "-J", "first,second")), "")
		if first.Logins() != 1 || second.Logins() != 1 {
			t.Errorf("logins: %d and %d", first.Logins(), second.Logins())
		}
		wantError(t, "a loop", s.connect(s.start(), s.request(h, "-J", "x")), "form a loop")
	})
}

// dropper closes each connection at once, as an sshd that is too busy does.
func dropper(t *testing.T) *lab.Host {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return &lab.Host{Name: "a", Options: lab.Options{Address: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port}}
}

// listen returns a port that nobody accepts connections on. The system still completes as many as the backlog allows.
func listen(t *testing.T, backlog int) *lab.Host {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	must(t, err)
	t.Cleanup(func() { _ = syscall.Close(socket) })
	must(t, errors.Join(syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}),
		syscall.Listen(socket, backlog)))
	address, err := syscall.Getsockname(socket)
	must(t, err)
	return &lab.Host{Name: "a", Options: lab.Options{Address: "127.0.0.1", Port: address.(*syscall.SockaddrInet4).Port}}
}

// hanger takes each connection, and says nothing.
func hanger(t *testing.T) *lab.Host { return listen(t, 16) }

// blackHole answers no attempt to connect, because its queue is full.
func blackHole(t *testing.T) *lab.Host {
	h := listen(t, 1)
	for {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(h.Address, fmt.Sprint(h.Port)), time.Second)
		if err != nil {
			return h
		}
		t.Cleanup(func() { _ = conn.Close() })
	}
}

func TestWhyNotGone_aHostIsGoneOnlyOnEvidence(t *testing.T) {
	t.Parallel()
	up, down := lab.Options{}, lab.Options{Stopped: true}
	behind := func(bastion, host lab.Options) func(*site) *lab.Host {
		return func(s *site) *lab.Host {
			s.useBastion(s.declare("bastion", bastion))
			return s.declare("a", host)
		}
	}
	for name, c := range map[string]struct {
		setUp          func(*site) *lab.Host
		cause, notGone string
	}{
		"down":                {func(s *site) *lab.Host { return s.declare("a", down) }, "Connection refused", ""},
		"down behind bastion": {behind(up, down), "at the bastion: connect failed: Connection refused", ""},
		"bastion is down":     {behind(down, up), "at the bastion: connect to host", "failed at the bastion"},
		"bastion forwards nothing": {
			behind(lab.Options{Config: []string{"AllowTcpForwarding no"}}, up), "prohibited", "could not be tried",
		},
		"bastion rejects": {
			behind(lab.Options{Config: []string{"AllowUsers nobody"}}, up), "at the bastion: ",
			"the bastion rejected the login",
		},
		"bastion drops": {func(s *site) *lab.Host {
			s.useBastion(dropper(s.t))
			return s.declare("a", up)
		}, "at the bastion: ", "the bastion dropped the login"},
		"drops": {func(s *site) *lab.Host { return dropper(s.t) }, "no SSH connection", "it dropped the login"},
		"drops behind bastion": {func(s *site) *lab.Host {
			s.useBastion(s.declare("bastion", up))
			return dropper(s.t)
		}, "no SSH connection", "it dropped the login"},
		"hangs": {func(s *site) *lab.Host { return hanger(s.t) }, "banner exchange", "nothing shows"},
		"hangs behind bastion": {func(s *site) *lab.Host {
			s.useBastion(s.declare("bastion", up))
			return hanger(s.t)
		}, "banner exchange", "nothing shows"},
		"times out behind bastion": {func(s *site) *lab.Host {
			s.useBastion(s.declare("bastion", up))
			return blackHole(s.t)
		}, "timed out", ""},
		"another machine has the address": {func(s *site) *lab.Host {
			h := s.declare("a", up)
			s.pins["a"] = []job.Pin{{Keys: s.otherKey()}}
			return h
		}, "has changed", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.NoWait = true
			h := c.setUp(s)
			a := s.start()
			wantError(t, "the error", s.connect(a, s.request(h, settings("ConnectTimeout=5")...)), c.cause)
			wantError(t, "why it is not gone", a.WhyNotGone("a"), c.notGone)
		})
	}
}

func TestWhyNotGone_hostThatWasLostIsTriedAgain(t *testing.T) {
	s := newSite(t)
	s.NoWait = true
	h := s.declare("a", lab.Options{})
	a := s.start()
	wantError(t, "the login", s.connect(a, s.request(h)), "")
	wantError(t, "up", a.WhyNotGone("a"), "it answers again")
	must(t, h.Stop())
	wantError(t, "down", a.WhyNotGone("a"), "")
}

func TestConnect_ownProxyCommandGivesItsCause(t *testing.T) {
	withEachSSH(t, func(t *testing.T, s *site) {
		h := s.declare("a", lab.Options{})
		got := s.connect(s.start(), s.request(h, settings("ProxyCommand=no-such-tunnel %h %p")...))
		if !strings.Contains(got, "not found") || !strings.Contains(got, "no-such-tunnel") || s.wasTold("waits: SSH") {
			t.Errorf("got %q after %q", got, s.told)
		}
		s.NoWait = true
		a := s.start()
		proxy := settings(`ProxyCommand=sh -c "echo 100%% not connected to %h >&2"`)
		wantError(t, "a tunnel", s.connect(a, s.request(h, proxy...)), "at the ProxyCommand: 100% not connected to "+
			h.Address)
		wantError(t, "why it is not gone", a.WhyNotGone("a"), "failed at the ProxyCommand")
		for says, whyNotGone := range map[string]string{
			"An error occurred (TargetNotConnected)": "", "ExpiredToken": "ProxyCommand",
			"ssh: connect to host jump port 22: Connection refused": "ProxyCommand",
		} {
			proxy = settings(`ProxyCommand=sh -c "echo '` + says + `' >&2"`)
			wantError(t, says, s.connect(a, s.request(h, proxy...)), strings.TrimPrefix(says, "ssh: "))
			wantError(t, says, a.WhyNotGone("a"), whyNotGone)
		}
	})
}
