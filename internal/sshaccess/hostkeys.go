package sshaccess

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// Pin says that a declared host was reached before, and with which key. Its JSON is part of the state format.
type Pin struct {
	// Machine digests the address, port and instance ID. Empty means any.
	Machine string `json:"machine,omitempty"`
	// Key is empty when the host was not checked against a key of its own.
	Key string `json:"key,omitempty"`
}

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
func (a *Access) newTrust(name string, host *Host, hostKey string, effective effectiveConfig) (*trust, error) {
	t := &trust{file: a.newPath("known")}
	var pin Pin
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
	given := []string{"UserKnownHostsFile=" + a.knownHostsFile, "GlobalKnownHostsFile=/dev/null"}
	switch {
	case hostKey != "":
		return expect(givenKey, hostKey)
	case a.Checking != Off && a.lists(t, net.JoinHostPort(effective.hostname, effective.port)):
		return check(givenKnownHosts, "yes", given...)
	case a.Checking != Off && host != nil && a.lists(t, net.JoinHostPort(name, "22")):
		return check(givenKnownHosts, "yes", append(given, "HostKeyAlias="+quoted(name))...)
	case checking == Off:
		return check(unchecked, "no", "UserKnownHostsFile=/dev/null", "GlobalKnownHostsFile=/dev/null")
	case pin.Key != "":
		return expect(pinnedKey, pin.Key)
	case checking == Strict:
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
	if t.expected, err = ParseHostKeys(keys); err != nil {
		return fmt.Errorf("the host key cannot be used: %w", err)
	}
	var lines []byte
	for _, key := range t.expected {
		lines = fmt.Appendln(lines, alias, publicKeyText(key))
	}
	return os.WriteFile(t.file, lines, 0o600)
}

// lists tells whether the known_hosts setting has keys for the address, and makes them the expected ones.
func (a *Access) lists(t *trust, address string) bool {
	if a.knownHosts == nil {
		return false
	}
	// The package reveals the keys of an address only by refusing another.
	other, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize)) // Its size is right.
	if refusal := new(knownhosts.KeyError); errors.As(a.knownHosts(address, &net.TCPAddr{}, other), &refusal) {
		for _, known := range refusal.Want {
			t.expected = append(t.expected, known.Key)
		}
	}
	return t.expected != nil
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

func (t *trust) pin() Pin {
	pin := Pin{Machine: t.machine}
	if t.source == givenKey || t.source == pinnedKey {
		pin.Key = publicKeyText(t.expected[0])
	} else if key := t.learnt(); key != nil {
		pin.Key = publicKeyText(key)
	}
	return pin
}

var fingerprintPattern = regexp.MustCompile(`SHA256:[\w+/]{43}`)

// refusal explains why ssh did not accept the machine's key.
func (t *trust) refusal(who, stderr string) string {
	presented := fingerprintPattern.FindString(stderr)
	if presented == "" {
		return fmt.Sprintf("the host key of %s is not known, and host key checking is strict.\n"+
			"Give the key in host_key or known_hosts, or set host_key_checking to \"accept-new\".", who)
	}
	var expected []string
	for _, key := range t.expected {
		expected = append(expected, ssh.FingerprintSHA256(key))
	}
	remedy := map[source]string{
		givenKey:        "correct its host_key",
		givenKnownHosts: "correct known_hosts",
		pinnedKey:       "set its instance_id to something that changes with the machine, or give the new key in host_key",
		userKnownHosts:  "remove its old key with `ssh-keygen -R`",
	}[t.source]
	return fmt.Sprintf("the host key of %s has changed.\nexpected:  %s\npresented: %s\n"+
		"If the machine was rebuilt, %s. If not, somebody may be intercepting the connection.",
		who, cmp.Or(strings.Join(expected, ", "), offendingKey(stderr)), presented, cmp.Or(remedy, "apply again"))
}

var offendingPattern = regexp.MustCompile(`Offending .*key in (.+):(\d+)`)

// offendingKey finds, in the user's own file, the key that ssh expected.
func offendingKey(stderr string) string {
	match := offendingPattern.FindStringSubmatch(stderr)
	if match == nil {
		return "another key"
	}
	content, _ := os.ReadFile(match[1]) // The place alone is of use too.
	for i, line := range strings.Split(string(content), "\n") {
		if _, _, key, _, _, err := ssh.ParseKnownHosts([]byte(line)); err == nil && fmt.Sprint(i+1) == match[2] {
			return fmt.Sprintf("%s (%s:%s)", ssh.FingerprintSHA256(key), match[1], match[2])
		}
	}
	return "the key at " + match[1] + ":" + match[2]
}
