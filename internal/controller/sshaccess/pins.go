package sshaccess

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// maxPins is how many addresses of one host are remembered.
const maxPins = 8

// machineDigest is saved in state, so it must not change.
func machineDigest(config effectiveConfig, instanceID string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", config.hostname, config.port, instanceID))
	return fmt.Sprintf("%x", digest[:12])
}

func isFor(machine string) func(job.Pin) bool {
	return func(pin job.Pin) bool { return cmp.Or(pin.Machine, machine) == machine }
}

func findPin(pins []job.Pin, machine string) (job.Pin, bool) {
	if i := slices.IndexFunc(pins, isFor(machine)); i >= 0 {
		return pins[i], true
	}
	return job.Pin{}, false
}

// pins starts as Config.Pins, and follows this run's logins.
type pins struct {
	mu       sync.Mutex
	byHost   job.Pins
	loggedIn map[string]bool
}

func (p *pins) keys(host, machine string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	pin, _ := findPin(p.byHost[host], machine)
	return pin.Keys
}

// hasAnswered tells whether a host has let this run or an earlier one in, at any address.
func (p *pins) hasAnswered(host string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.loggedIn[host] || slices.ContainsFunc(p.byHost[host], func(pin job.Pin) bool { return !pin.Booting })
}

// add takes a login, and returns the host's pins. The pin of a host that is not declared has no Machine.
func (p *pins) add(host string, pin job.Pin) []job.Pin {
	p.mu.Lock()
	defer p.mu.Unlock()
	isFirst := !p.loggedIn[host]
	p.loggedIn[host] = true
	if pin.Machine == "" {
		return nil
	}
	all := slices.Clone(p.byHost[host])
	at := slices.IndexFunc(all, isFor(pin.Machine))
	all = slices.DeleteFunc(all, isFor(pin.Machine))
	switch {
	case isFirst:
		at = 0
	case at < 0:
		at = min(1, len(all))
	}
	all = slices.Insert(all, at, pin)
	p.byHost[host] = all[:min(len(all), maxPins)]
	return p.byHost[host]
}

// keysToPin returns the keys that later runs are to expect after a login, given those that they expect now.
func (t *trust) keysToPin(pinned string) string {
	switch {
	case t.source == givenHostKey:
		return t.expected.PublicText()
	case t.source == givenKnownHosts && t.expected.Contradict(pinned):
		return ""
	}
	return cmp.Or(t.keysInFile(), pinned) // Also when the key was not checked: that says nothing against the pin.
}

// noteLogin reports a login, and pins a declared host's keys.
func (a *Access) noteLogin(rt *route) {
	for l := rt.connection; l != nil; l = l.via {
		if l.trust != nil {
			l.trust.keysInFile()
			l.trust.loggedIn.Store(true)
		}
	}
	a.savePin(rt)
}

func (a *Access) savePin(rt *route) {
	t := rt.trust
	a.LoggedIn(rt.host, a.pins.add(rt.host, job.Pin{
		Machine: t.machine, Keys: t.keysToPin(cmp.Or(a.pins.keys(rt.host, t.machine), t.pinned)),
		Booting: a.WaitForCloudInit && !rt.windows && t.needsCloudInitCheck(),
	}))
}

// saveAnnouncedKeys brings the pins up to date: ssh learns a machine's other keys only some time after a login.
func (a *Access) saveAnnouncedKeys() {
	for _, rt := range a.opened {
		t := rt.trust
		keys := t.keysInFile()
		isPinnable := t.loggedIn.Load() && t.machine != ""
		if isPinnable && keys != "" && keys != a.pins.keys(rt.host, t.machine) {
			a.savePin(rt)
		}
	}
}
