package sshaccess

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/seed"
)

func TestMain(m *testing.M) {
	if helper := Helper(filepath.Base(os.Args[0])); helper != nil {
		if err := helper(os.Args); err != nil {
			log.Fatal(err)
		}
		return
	}
	seed.ForRapid()
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a lab, and the settings of a run on it.
type site struct {
	*lab.Lab
	Config
	t *testing.T
	// sshConfig is the user's ssh configuration.
	sshConfig string

	mu   sync.Mutex
	pins job.Pins
	// told holds a line for each call to the functions of Config.
	told []string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	l, err := lab.New()
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	s := &site{Lab: l, t: t, sshConfig: filepath.Join(l.Dir, "ssh_config"), pins: job.Pins{}}
	s.configure("")
	s.Config = Config{
		SSH: job.SSH{
			Login: job.Login{Key: job.Key{File: l.KeyFile}}, WaitTimeout: time.Minute, Hosts: map[string]job.Host{},
		},
		WorkingDir: l.Dir, Env: job.Env{"PATH": os.Getenv("PATH"), "GORACE": "atexit_sleep_ms=0"},
		Waiting:        func(host, what string) { s.tell(host + " waits: " + what) },
		Warn:           func(_, detail string) { s.tell("warning: " + detail) },
		Abort:          func(message string) { s.tell("abort: " + message) },
		Secret:         func(string) {},
		HostKeyRefused: func() { s.tell("key refused") },
		KeyChanged:     func(string) {},
		Rejected:       func(sentPassword bool) { s.tell(fmt.Sprint("rejected, password: ", sentPassword)) },
		LoggedIn: func(host string, pins []job.Pin) {
			s.tell("logged in to " + host)
			s.mu.Lock()
			defer s.mu.Unlock()
			if pins != nil {
				s.pins[host] = pins
			}
		},
	}
	return s
}

// withEachSSH runs a test with the ssh on PATH, and with the newest.
func withEachSSH(t *testing.T, test func(t *testing.T, s *site)) {
	t.Parallel()
	t.Run("ssh on PATH", func(t *testing.T) { test(t, newSite(t)) })
	t.Run("newest ssh", func(t *testing.T) {
		s := newSite(t)
		s.Env["PATH"] = newestOpenSSH(t) + ":" + s.Env["PATH"]
		test(t, s)
	})
}

func newestOpenSSH(t *testing.T) string {
	dir, err := lab.NewestOpenSSH()
	must(t, err)
	return dir
}

func (s *site) tell(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.told = append(s.told, line)
}

func (s *site) wasTold(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Contains(strings.Join(s.told, "\n"), text)
}

// eventually waits until the condition holds.
func (s *site) eventually(what string, condition func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("not seen: %s", what)
		}
	}
}

// configure writes the user's ssh configuration, with these lines first.
func (s *site) configure(lines string) {
	lines += fmt.Sprintf("\nHost *\nUserKnownHostsFile %s/known_hosts\nIdentityFile %s\n", s.Lab.Dir, s.KeyFile)
	must(s.t, os.WriteFile(s.sshConfig, []byte(lines), 0o600))
}

// know puts a host's key in the user's own known_hosts.
func (s *site) know(h *lab.Host) {
	line := fmt.Sprintf("[%s]:%d %s\n", h.Address, h.Port, h.HostKey)
	must(s.t, os.WriteFile(filepath.Join(s.Lab.Dir, "known_hosts"), []byte(line), 0o600))
}

// declare starts a host, and makes it a declared one.
func (s *site) declare(name string, options lab.Options) *lab.Host {
	h, err := s.Add(name, options)
	must(s.t, err)
	s.Hosts[name] = job.Host{Address: h.Address, Login: job.Login{Port: h.Port}}
	return h
}

func (s *site) useBastion(h *lab.Host) {
	login := job.Login{Port: h.Port, Key: job.Key{File: s.KeyFile}}
	s.Bastion = job.Bastion{Address: h.Address, Login: login, HostKey: h.HostKey}
}

func (s *site) otherKey() string {
	key, err := lab.NewKey()
	must(s.t, err)
	return key.Public
}

// start begins a run, with the pins that the earlier ones left.
func (s *site) start() *Access {
	dir, err := os.MkdirTemp(s.Lab.Dir, "")
	must(s.t, err)
	config := s.Config
	config.Dir, config.Pins, s.told = dir, maps.Clone(s.pins), nil
	a, err := Start(s.t.Context(), config)
	must(s.t, err)
	s.t.Cleanup(a.Close)
	return a
}

// request is what the connection plugin asks for a host under Ansible's defaults, with more arguments.
func (s *site) request(h *lab.Host, arguments ...string) connectRequest {
	command := append([]string{"ssh", "-F", s.sshConfig, "-p", strconv.Itoa(h.Port)}, arguments...)
	command = append(command, settings("ControlMaster=auto", "ControlPersist=2s", "ControlPath="+s.Lab.Dir+"/%C",
		"PasswordAuthentication=no", "ConnectTimeout=20")...)
	return connectRequest{Host: h.Name, Address: h.Address, Command: command, Wait: waitForTimeout, Clock: h.Name}
}

// connect asks, and returns the error as text.
func (s *site) connect(a *Access, r connectRequest) string {
	if _, err := a.connect(s.t.Context(), r); err != nil {
		return err.Error()
	}
	return ""
}

// wantError wants an error with the text, or none if that is empty.
func wantError(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || (want == "") != (got == "") {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func writeScript(t *testing.T, path, content string) {
	// A child that another test forks while the file is open would make it busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(path, []byte(content), 0o755))
}
