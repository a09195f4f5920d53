package sshaccess

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/sshkeys"
)

// alias stands for the host in a known_hosts file that has no other.
const alias = "terraform-host"

// source is what a host's key is checked against.
type source int

const (
	unchecked source = iota
	givenKey
	givenKnownHosts
	pinnedKey
	firstContact
	userKnownHosts
)

// trust is how one machine's key is checked, under whichever user.
type trust struct {
	// Mutex lets one login at a time write the file.
	sync.Mutex
	source  source
	options []string
	// file is the machine's own known_hosts, which holds the expected keys or receives the one presented.
	file     string
	expected []ssh.PublicKey
	machine  string
	// met says that an earlier run, or this one, has logged in to the machine.
	met bool
}

// newTrust decides how to check a machine. host is nil unless it is declared.
func (a *Access) newTrust(name string, host *job.Host, hostKey string, effective effectiveConfig) (*trust, error) {
	t := &trust{file: a.newPath("known")}
	var pin job.Pin
	if host != nil {
		digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", effective.hostname, effective.port, host.InstanceID))
		t.machine = fmt.Sprintf("%x", digest[:12])
		if earlier, ok := a.Pins[name]; ok && cmp.Or(earlier.Machine, t.machine) == t.machine {
			pin, t.met = earlier, true
		}
	}
	// Nothing but our own files is ever written.
	check := func(from source, strictness string, more ...string) (*trust, error) {
		t.source = from
		t.options = options(append(more, "StrictHostKeyChecking="+strictness, "UpdateHostKeys=no", "CheckHostIP=no")...)
		return t, nil
	}
	own := []string{"HostKeyAlias=" + alias, "UserKnownHostsFile=" + t.file, "GlobalKnownHostsFile=/dev/null", "HashKnownHosts=no"}
	expect := func(from source, keys string) (*trust, error) {
		if err := t.expect(keys); err != nil {
			return nil, err
		}
		return check(from, "yes", own...)
	}

	checking := cmp.Or(a.Checking, effective.checking)
	if hostKey != "" {
		return expect(givenKey, hostKey)
	}
	switch listed, err := a.listed(t, name, effective); {
	case err != nil:
		return nil, err
	case listed != nil:
		return check(givenKnownHosts, "yes", listed...)
	case checking == job.Off:
		return check(unchecked, "no", "UserKnownHostsFile=/dev/null", "GlobalKnownHostsFile=/dev/null")
	case pin.Key != "":
		return expect(pinnedKey, pin.Key)
	case checking == job.Strict:
		return check(userKnownHosts, "yes")
	case host != nil:
		return check(firstContact, "accept-new", own...)
	}
	files := []string{t.file} // ssh adds a new key to the first.
	for _, file := range effective.knownHostsFiles {
		files = append(files, quoted(strings.ReplaceAll(file, "%", "%%")))
	}
	return check(userKnownHosts, "accept-new", "UserKnownHostsFile="+strings.Join(files, " "))
}

func (t *trust) expect(keys string) (err error) {
	if t.expected, err = sshkeys.ParseHostKeys(keys); err != nil {
		return fmt.Errorf("the host key cannot be used: %w", err)
	}
	var lines []byte
	for _, key := range t.expected {
		lines = fmt.Appendln(lines, alias, sshkeys.PublicText(key))
	}
	return os.WriteFile(t.file, lines, 0o600)
}

// listed looks a machine up in the known_hosts setting, and makes its keys there the expected ones.
// It returns the options under which ssh finds them, or none. ssh-keygen does the looking, because
// no library matches wildcards as ssh does, and a line that was missed would mean trust at first contact.
func (a *Access) listed(t *trust, name string, effective effectiveConfig) ([]string, error) {
	if a.knownHostsFile == "" || a.Checking == job.Off {
		return nil, nil
	}
	withPort := knownhosts.Normalize(net.JoinHostPort(effective.hostname, effective.port))
	for _, lookup := range []string{withPort, effective.hostname, cmp.Or(name, withPort)} {
		found, err := a.ssh(a.ctx, []string{"ssh-keygen", "-F", strings.ToLower(lookup), "-f", a.knownHostsFile}, nil)
		if err != nil {
			return nil, err
		}
		for rest := []byte(found.stdout); ; {
			var key ssh.PublicKey
			if _, _, key, _, rest, err = ssh.ParseKnownHosts(rest); err != nil {
				break
			}
			t.expected = append(t.expected, key)
		}
		if settings := []string{"UserKnownHostsFile=" + a.knownHostsFile, "GlobalKnownHostsFile=/dev/null"}; t.expected != nil {
			if lookup != withPort {
				settings = append(settings, "HostKeyAlias="+quoted(lookup))
			}
			return settings, nil
		}
	}
	return nil, nil
}

// learnt returns the key that ssh has just accepted as new, if any.
func (t *trust) learnt() ssh.PublicKey {
	if t.expected != nil {
		return nil
	}
	content, _ := os.ReadFile(t.file) // ssh makes it only for a new key.
	_, _, key, _, _, _ := ssh.ParseKnownHosts(content)
	return key
}

// forget drops a key learnt from a machine that has not let us in yet: cloud-init may still replace it.
func (t *trust) forget() {
	if !t.met && t.expected == nil {
		_ = os.Remove(t.file) // There may be none.
	}
}

// isNew tells whether the machine may have been created a moment ago.
func (t *trust) isNew() bool {
	return !t.met && (t.machine != "" || t.source == unchecked || t.learnt() != nil)
}

func (t *trust) pin() job.Pin {
	pin := job.Pin{Machine: t.machine}
	if t.source == givenKey || t.source == pinnedKey {
		pin.Key = sshkeys.PublicText(t.expected[0])
	} else if key := t.learnt(); key != nil {
		pin.Key = sshkeys.PublicText(key)
	}
	return pin
}
