package sshaccess

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// run logs in once, in a run of its own, and returns the error as text.
func (s *site) run(r connectRequest) string {
	a := s.start()
	defer a.Close()
	return s.connect(a, r)
}

func TestPins_holdEveryKeyThatTheHostAnnounces(t *testing.T) {
	withEachSSH(t, func(t *testing.T, s *site) {
		second := s.Lab.Dir + "/ecdsa"
		must(t, exec.Command("ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", second).Run())
		h := s.declare("a", lab.Options{Config: []string{"HostKey " + second}})
		for range 2 {
			wantError(t, "with both keys", s.run(s.request(h)), "")
		}
		if keys := strings.Split(s.pins.Keys("a"), "\n"); len(keys) != 2 || keys[0] != h.HostKey {
			t.Fatalf("the pin is %q", keys)
		}
		must(t, h.Stop())
		hardened, err := s.Add("a", lab.Options{
			Address: h.Address, Port: h.Port,
			Config: []string{"HostKey " + second, "HostKeyAlgorithms ecdsa-sha2-nistp256"},
		})
		must(t, err)
		wantError(t, "without the first", s.run(s.request(hardened)), "")
		if strings.Contains(s.pins.Keys("a"), h.HostKey) {
			t.Error("the retired key is still pinned")
		}
	})
}

func TestPins_belongToOneAddress(t *testing.T) {
	s := newSite(t)
	second, first := s.declare("a", lab.Options{}), s.declare("a", lab.Options{})
	a := s.start()
	wantError(t, "both", s.connect(a, s.request(first))+s.connect(a, s.request(second)), "")
	if s.pins.Keys("a") != first.HostKey {
		t.Errorf("the pins are %v", s.pins)
	}
	for _, h := range []*lab.Host{first, second} {
		must(t, errors.Join(h.Stop(), h.NewHostKey(), h.Start()))
		wantError(t, "rebuilt", s.run(s.request(h)), "If the machine was rebuilt")
	}
}

func TestPins_giveWayToTheUsersAuthority(t *testing.T) {
	s := newSite(t)
	certificate := s.Lab.Dir + "/host-cert.pub"
	h := s.declare("a", lab.Options{Stopped: true, Config: []string{"HostCertificate " + certificate}})
	must(t, errors.Join(
		os.WriteFile(s.Lab.Dir+"/host.pub", []byte(h.HostKey), 0o600),
		exec.Command("ssh-keygen", "-q", "-s", s.KeyFile, "-h", "-I", "a", "-n", h.Address, s.Lab.Dir+
			"/host.pub").Run(),
		os.WriteFile(s.Lab.Dir+"/known_hosts", []byte("@cert-authority * "+s.Key.Public), 0o600), h.Start(),
	))
	s.pins["a"] = []job.Pin{{Keys: s.otherKey()}}
	wantError(t, "with another pin", s.run(s.request(h)), "")

	clear(s.pins)
	wantError(t, "at first contact", s.run(s.request(h)), "")
	must(t, errors.Join(h.Stop(), h.NewHostKey(), os.Remove(certificate), h.Start()))
	wantError(t, "without its certificate", s.run(s.request(h)), "no authority that you trust")
}
