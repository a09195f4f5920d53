package sshaccess

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/sshkeys"
)

// keySource is what a host's key is checked against.
type keySource int

const (
	unchecked keySource = iota
	givenHostKey
	givenKnownHosts
	pinnedKey
	firstContact
	usersKnownHosts
)

// identity is what the configuration and state say about a machine's key.
type identity struct {
	// name is looked up in known_hosts, besides the address.
	name            string
	hostKey, pinned string
	// machine is the Machine of the pin that a login makes. It is empty unless the login is to a declared host.
	machine string
	// known says that an earlier run has logged in to the machine.
	known bool
}

// trust is how one machine's key is checked, under whichever user.
type trust struct {
	identity
	source   keySource
	options  []string
	expected sshkeys.KnownHosts
	// newKeyFile receives a key that ssh accepts as new.
	newKeyFile string

	sawNewKey, loggedIn, cloudInitChecked atomic.Bool
}

// machineDigest is saved in state, so it must not change.
func machineDigest(config effectiveConfig, instanceID string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", config.hostname, config.port, instanceID))
	return fmt.Sprintf("%x", digest[:12])
}

// identify returns the identity of the machine that a host's settings lead to.
func (a *Access) identify(name string, config effectiveConfig) identity {
	declared := a.declaredName(name, config)
	host, isDeclared := a.Hosts[declared]
	if !isDeclared {
		return identity{name: name}
	}
	machine := machineDigest(config, host.InstanceID)
	isForMachine := func(pin job.Pin) bool { return cmp.Or(pin.Machine, machine) == machine }
	id := identity{name: declared, hostKey: host.HostKey}
	if declared == name {
		id.machine = machine
	}
	if stored, isStored := a.Pins[declared]; isStored {
		id.known = isForMachine(stored)
	}
	if pin := a.pin(declared); isForMachine(pin) {
		id.pinned = pin.Key
	}
	return id
}

// declaredName returns the name of the declared host that a login goes to, or "". delegate_to and add_host can name a
// declared machine by its address, and its key must be checked all the same.
func (a *Access) declaredName(name string, config effectiveConfig) string {
	if _, isDeclared := a.Hosts[name]; isDeclared {
		return name
	}
	matches := map[string]job.Host{}
	for declared, host := range a.Hosts {
		address := cmp.Or(host.Address, declared)
		if strconv.Itoa(cmp.Or(host.Port, a.Port, 22)) == config.port &&
			(strings.EqualFold(address, config.destination) || strings.EqualFold(address, config.hostname)) {
			matches[declared] = host
		}
	}
	names := slices.Sorted(maps.Keys(matches))
	if i := slices.IndexFunc(names, func(declared string) bool { return a.keySetting(declared) != "" }); i >= 0 {
		return names[i]
	}
	if i := slices.IndexFunc(names, func(declared string) bool { return a.lookUp(declared, config).Listed != nil }); i >= 0 {
		return names[i]
	}
	return ""
}

func (a *Access) pin(name string) job.Pin {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.pins[name]
}

// lookUp returns what the known_hosts setting says about a machine.
func (a *Access) lookUp(name string, config effectiveConfig) sshkeys.Entries {
	switch {
	case a.Checking == job.Off:
		return sshkeys.Entries{}
	case config.hostKeyAlias != "":
		if entries := a.knownHosts.LookUp(config.hostKeyAlias, "", "22"); entries.Listed != nil {
			return entries
		}
	}
	return a.knownHosts.LookUp(config.hostname, name, config.port)
}

// chooseSource holds the table under "Host keys" in the guide. The first row that applies decides.
func chooseSource(id identity, isListed bool, checking job.Checking) keySource {
	switch {
	case id.hostKey != "":
		return givenHostKey
	case isListed:
		return givenKnownHosts
	case checking == job.Off:
		return unchecked
	case id.pinned != "":
		return pinnedKey
	case checking != job.Strict && id.machine != "":
		return firstContact
	}
	return usersKnownHosts
}

// newTrust decides how to check a machine. ssh never writes any file but ours.
func (a *Access) newTrust(id identity, config effectiveConfig) (t *trust, err error) {
	entries, checking := a.lookUp(id.name, config), cmp.Or(a.Checking, config.checking)
	t = &trust{identity: id, source: chooseSource(id, entries.Listed != nil, checking), newKeyFile: a.newPath("known")}
	givenFile := a.newPath("known")

	// Under an alias, ssh looks for no port, and checks a loopback address too. A certificate must be for that name.
	alias := cmp.Or(entries.Name, config.hostname)
	onlyOurFiles := append([]string{
		"HostKeyAlias=" + quoted(alias), "GlobalKnownHostsFile=/dev/null", "VerifyHostKeyDNS=no",
	}, config.otherKeySources...)
	strictness, files, more := "yes", []string{givenFile}, onlyOurFiles
	switch t.source {
	case unchecked:
		strictness, files, more = "no", []string{"/dev/null"}, []string{"GlobalKnownHostsFile=/dev/null"}
	case givenHostKey:
		t.expected, err = sshkeys.AsKnownHosts(id.hostKey)
	case givenKnownHosts:
		t.expected = entries.Listed
	case pinnedKey:
		t.expected, err = sshkeys.AsKnownHosts(id.pinned)
		t.expected = append(t.expected, entries.Accepted...)
	case firstContact:
		strictness, files = "accept-new", []string{t.newKeyFile, givenFile} // ssh adds a new key to the first.
	case usersKnownHosts:
		files, more = []string{t.newKeyFile, givenFile}, nil
		for _, file := range config.knownHostsFiles {
			files = append(files, quoted(strings.ReplaceAll(file, "%", "%%")))
		}
		if checking == job.Strict {
			t.expected = entries.Accepted
		} else {
			strictness = "accept-new"
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the host key cannot be used: %w", err)
	}
	t.options = settings(append(more, "UserKnownHostsFile="+strings.Join(files, " "),
		"StrictHostKeyChecking="+strictness, "UpdateHostKeys=no", "CheckHostIP=no")...)
	return t, os.WriteFile(givenFile, slices.Concat(t.expected, entries.Revoked).ForAnyHost(), 0o600)
}

// newKey returns the key that ssh has accepted as new, if any.
func (t *trust) newKey() ssh.PublicKey {
	content, _ := os.ReadFile(t.newKeyFile) // ssh makes it only for a new key.
	_, _, key, _, _, _ := ssh.ParseKnownHosts(content)
	if key != nil {
		t.sawNewKey.Store(true)
	}
	return key
}

// forgetNewKey drops the key of a machine that has not let us in yet: cloud-init may still replace it.
// The trust may be nil.
func (t *trust) forgetNewKey() {
	if t != nil && !t.loggedIn.Load() && t.newKey() != nil {
		_ = os.Remove(t.newKeyFile) // If it stays, the check is only stricter.
	}
}

// isNew tells whether the machine may have been created a moment before this run.
func (t *trust) isNew() bool {
	return !t.known && (t.machine != "" || t.source == unchecked || t.sawNewKey.Load())
}

// mayLackKeys tells whether a rejected login may only be early.
func (t *trust) mayLackKeys() bool { return t.isNew() && !t.loggedIn.Load() }

// needsCloudInitCheck is true before it is known whether the machine is new: the first login tells.
func (t *trust) needsCloudInitCheck() bool { return !t.known && !t.cloudInitChecked.Load() }

// keyToPin returns the key that later runs are to expect after a login, given the one that they expect now.
func (t *trust) keyToPin(pinned string) string {
	switch newKey := t.newKey(); {
	case t.source == givenHostKey:
		return sshkeys.PublicText(t.expected[0].Key)
	case t.source == givenKnownHosts && t.expected.Contradict(pinned):
		return ""
	case newKey != nil:
		return sshkeys.PublicText(newKey)
	}
	return pinned // Also when the key was not checked: that says nothing against the pin.
}

// noteLogin reports a login, and pins a declared host's key.
func (a *Access) noteLogin(rt *route) {
	for l := rt.login; l != nil; l = l.via {
		if l.trust != nil {
			l.trust.newKey()
			l.trust.loggedIn.Store(true)
		}
	}
	t := rt.trust
	if t.machine == "" {
		a.LoggedIn(rt.host, nil)
		return
	}
	pinned := t.pinned
	if current := a.pin(rt.host); current.Machine == t.machine {
		pinned = current.Key
	}
	pin := job.Pin{Machine: t.machine, Key: t.keyToPin(pinned)}
	a.mu.Lock()
	a.pins[rt.host] = pin
	a.mu.Unlock()
	a.LoggedIn(rt.host, &pin)
}
