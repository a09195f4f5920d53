package sshaccess

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret/sshkeys"
)

// keySource is what a host's key is checked against.
type keySource int

const (
	unchecked keySource = iota
	givenHostKey
	givenKnownHosts
	pinnedKey
	// usersKeys is a first contact with an address that the user's own files list.
	usersKeys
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
	// mayBeNew says that an instance ID tells it from the machines that had its address before.
	mayBeNew bool
}

// trust is how one machine's key is checked, under whichever user.
type trust struct {
	identity
	source   keySource
	options  []string
	expected sshkeys.KnownHosts
	// keyFile is the one file that ssh writes: a key that it accepts as new, and those that a trusted machine
	// announces.
	keyFile string

	sawNewKey, loggedIn, cloudInitChecked atomic.Bool
}

// identify returns the identity of the machine that a host's settings lead to.
func (a *Access) identify(name string, config effectiveConfig) identity {
	declared := a.declaredName(name, config)
	host, isDeclared := a.Hosts[declared]
	if !isDeclared {
		return identity{name: name}
	}
	machine := machineDigest(config, host.InstanceID)
	id := identity{name: declared, hostKey: host.HostKey, mayBeNew: host.InstanceID != ""}
	if declared == name {
		id.machine = machine
	}
	stored, isStored := findPin(a.Pins[declared], machine)
	id.known, id.pinned = isStored && !stored.Booting, a.pins.keys(declared, machine)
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
	isListed := func(declared string) bool { return a.lookUp(declared, config).Listed != nil }
	if i := slices.IndexFunc(names, isListed); i >= 0 {
		return names[i]
	}
	return ""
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

// usersEntries returns what the user's own known_hosts files say about a machine.
func (a *Access) usersEntries(config effectiveConfig) sshkeys.Entries {
	files := slices.Concat(config.knownHostsFiles, config.globalKnownHostsFiles)
	known, _ := a.usersFiles.get(keyOf(files), func() (all sshkeys.KnownHosts, _ error) {
		for _, file := range files {
			// ssh passes over what it cannot read, too.
			content, _ := os.ReadFile(paths.Abs(a.WorkingDir, file))
			lines, _ := sshkeys.ParseKnownHosts(string(content))
			all = append(all, lines...)
		}
		return all, nil
	})
	if config.hostKeyAlias != "" {
		return known.LookUp(config.hostKeyAlias, "", "22")
	}
	return known.LookUp(config.hostname, "", config.port)
}

// chooseSource holds the table under "Host keys" in the guide. The first row that applies decides.
func chooseSource(id identity, given, users sshkeys.Entries, checking job.Checking) keySource {
	wasCertified := id.known && len(authorities(users)) > 0
	switch {
	case id.hostKey != "":
		return givenHostKey
	case given.Listed != nil:
		return givenKnownHosts
	case checking == job.Off:
		return unchecked
	case id.pinned != "":
		return pinnedKey
	case checking == job.Strict || id.machine == "":
		return usersKnownHosts
	case len(users.Listed.Keys()) > 0 && !id.mayBeNew, wasCertified:
		return usersKeys
	}
	return firstContact
}

func authorities(entries sshkeys.Entries) sshkeys.KnownHosts {
	return slices.Concat(entries.Listed, entries.Accepted).Authorities()
}

// newTrust decides how to check a machine. ssh never writes any file but ours.
func (a *Access) newTrust(id identity, config effectiveConfig) (t *trust, err error) {
	given := a.lookUp(id.name, config)
	users := a.usersEntries(config)
	checking := cmp.Or(a.Checking, config.checking)
	t = &trust{identity: id, source: chooseSource(id, given, users, checking), keyFile: a.newPath("known")}

	// own are the keys that ssh brings up to date, and others what else it accepts.
	var own, others sshkeys.KnownHosts
	switch t.source {
	case unchecked:
		t.options = settings("StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null",
			"GlobalKnownHostsFile=/dev/null")
		return t, nil
	case givenHostKey:
		others, err = sshkeys.AsKnownHosts(id.hostKey)
	case givenKnownHosts:
		others = given.Listed
	case pinnedKey:
		own, err = sshkeys.AsKnownHosts(id.pinned)
		others = slices.Concat(given.Accepted, authorities(users))
	case usersKeys:
		others = authorities(users)
		if !id.mayBeNew {
			own = users.Listed.Keys()
		}
	case firstContact:
		others = authorities(users)
	case usersKnownHosts:
		if checking == job.Strict {
			others = given.Accepted
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the host key cannot be used: %w", err)
	}
	t.expected = slices.Concat(own, others)

	// Under an alias, ssh looks for no port, and checks a loopback address too. A certificate must be for that name.
	alias := strings.ToLower(cmp.Or(given.Name, config.hostKeyAlias, config.hostname))
	othersFile := a.newPath("known")
	t.options = settings(t.sshSettings(config, checking, alias, othersFile)...)
	return t, errors.Join(
		os.WriteFile(t.keyFile, own.For(alias), 0o600),
		os.WriteFile(othersFile, slices.Concat(others, given.Revoked, users.Revoked).For("*"), 0o600),
	)
}

func (t *trust) sshSettings(config effectiveConfig, checking job.Checking, alias, othersFile string) []string {
	all := []string{"StrictHostKeyChecking=yes", "CheckHostIP=no", "HashKnownHosts=no"}
	if t.acceptsNewKey() && checking != job.Strict {
		all[0] = "StrictHostKeyChecking=accept-new"
	}
	if t.source == usersKnownHosts {
		files := []string{t.keyFile, othersFile} // ssh adds a new key to the first.
		for _, file := range config.knownHostsFiles {
			files = append(files, quoted(strings.ReplaceAll(file, "%", "%%")))
		}
		return append(all, "UserKnownHostsFile="+strings.Join(files, " "), "UpdateHostKeys=no")
	}
	return slices.Concat(all, config.otherKeySources, []string{
		"HostKeyAlias=" + quoted(alias), "UserKnownHostsFile=" + t.keyFile, "GlobalKnownHostsFile=" + othersFile,
		"VerifyHostKeyDNS=no", "UpdateHostKeys=yes",
	})
}

func (t *trust) acceptsNewKey() bool { return t.source == firstContact || t.source == usersKnownHosts }

// keysInFile returns the keys that ssh knows the machine by.
func (t *trust) keysInFile() string {
	content, _ := os.ReadFile(t.keyFile) // An unchecked machine has no file.
	known, _ := sshkeys.ParseKnownHosts(string(content))
	if known != nil && t.acceptsNewKey() {
		t.sawNewKey.Store(true)
	}
	return known.PublicText()
}

// forgetNewKey drops the key of a machine that has not let us in yet: cloud-init may still replace it.
// The trust may be nil.
func (t *trust) forgetNewKey() {
	if t != nil && t.acceptsNewKey() && !t.loggedIn.Load() && t.keysInFile() != "" {
		_ = os.Remove(t.keyFile) // If it stays, the check is only stricter.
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
