package sshaccess

import (
	"cmp"
	"errors"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

const (
	noAnswer = `(Connection refused|No route to host|Host is down|(Connection|Operation) timed out)`
	// A resolver that is down says "Temporary failure" instead.
	noSuchName = `(Name or service not known|nodename nor servname provided|` +
		`Name does not resolve|No address associated)`
)

// These match the only causes that show a host to be gone.
var (
	goneFromHere = regexp.MustCompile(`^connect to host .*: ` + noAnswer + `|^Could not resolve hostname .*: ` +
		noSuchName)
	goneFromHop = regexp.MustCompile(`connect failed: (` + noAnswer + `|` + noSuchName + `)`)
	// missingTarget is what the tunnels of AWS SSM and Google's IAP say.
	missingTarget = regexp.MustCompile(
		`TargetNotConnected|4047: .?Failed to lookup instance|4003: .?failed to connect to backend`)
)

// showsGone tells whether a cause is evidence. What a ProxyCommand cannot reach from here is a hop, and not the host.
func showsGone(cause string, ownProxy bool) bool {
	if ownProxy {
		return goneFromHop.MatchString(cause) || missingTarget.MatchString(cause)
	}
	return goneFromHere.MatchString(cause)
}

// contact is how a host was last reached, or tried.
type contact struct {
	route   *route
	port    *port
	failure *failure
}

func (a *Access) noteContact(host string, c contact) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.contacts[host] = c
}

func (a *Access) contact(host string) contact {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.contacts[host]
}

// delegation holds the hosts that one task of a host was delegated to. A loop can have several.
type delegation struct {
	clock     string
	delegates []string
}

func (a *Access) noteDelegation(r connectRequest) {
	a.mu.Lock()
	defer a.mu.Unlock()
	d := a.delegations[r.TaskHost]
	if d.clock != r.Clock {
		d = delegation{clock: r.Clock}
	}
	if !slices.Contains(d.delegates, r.Host) {
		d.delegates = append(d.delegates, r.Host)
	}
	a.delegations[r.TaskHost] = d
}

// delegatesRequest asks which delegates a task could not reach.
type delegatesRequest struct {
	TaskHost string `json:"task_host"`
	Clock    string `json:"clock"`
}

// unreachedDelegates returns WhyNotGone for each of them. One that answers again is left out.
func (a *Access) unreachedDelegates(r delegatesRequest) map[string]string {
	a.mu.Lock()
	d := a.delegations[r.TaskHost]
	a.mu.Unlock()
	unreached := map[string]string{}
	for _, host := range d.delegates {
		if why := a.WhyNotGone(host); d.clock == r.Clock && why != answersAgain {
			unreached[host] = why
		}
	}
	return unreached
}

const (
	answersAgain = "it answers again"
	noEvidence   = "nothing shows that the machine is no longer there"
)

// WhyNotGone says why a host that a task could not use must not be taken for gone. It is empty only on evidence.
func (a *Access) WhyNotGone(host string) string {
	c := a.contact(host)
	if c.port != nil {
		return whyPortIsNotGone(c.port.dial(a.ctx))
	}
	if c.failure == nil && c.route == nil {
		return noEvidence
	}
	if c.failure == nil { // It let us in, and a task lost the connection later.
		defer a.Waiting(host, "")
		if c.failure = a.poll(a.ctx, c.route, new(wait), connectRequest{}); c.failure == nil {
			return answersAgain
		}
	}
	timedOutBehindHop := c.route != nil && c.route.via != nil && c.failure.proxy == "" &&
		strings.Contains(c.failure.cause, "timed out")
	if timedOutBehindHop && a.getsNoAnswer(c.route.via, c.route.forwardedTo) {
		c.failure = &failure{showsGone: true}
	}
	a.noteContact(host, c)
	return c.failure.whyNotGone()
}

func whyPortIsNotGone(err error) string {
	dns, isDNS := errors.AsType[*net.DNSError](err)
	switch {
	case err == nil:
		return "its port answers"
	case isDNS && dns.IsNotFound, !isDNS && os.IsTimeout(err):
		return ""
	case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, syscall.EHOSTUNREACH):
		return ""
	}
	return noEvidence
}

func (f *failure) whyNotGone() string {
	who := cmp.Or(f.proxy, "it")
	switch {
	case f.showsGone || f.keyChanged:
		return ""
	case f.kind == rejected:
		return who + " rejected the login"
	case f.kind == dropped || f.kind == closedDuringLogin:
		return who + " dropped the login"
	case f.kind == wrongHostKey && f.proxy != "":
		return "the host key of " + f.proxy + " was not accepted"
	case f.kind == wrongHostKey:
		return "it answers, and its host key was not accepted"
	case f.kind == misconfigured && f.proxy != "":
		return "it could not be tried through " + f.proxy
	case f.kind == misconfigured:
		return "it could not be tried"
	case f.proxy != "":
		return "the connection failed at " + f.proxy
	}
	return noEvidence
}
