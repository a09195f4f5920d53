package sshaccess

import "cmp"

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

// StillThere says why a host that a task could not use must not be taken for gone, or returns "".
func (a *Access) StillThere(host string) string {
	c := a.contact(host)
	switch {
	case c.failure != nil:
		return c.failure.whyNotGone()
	case c.port != nil && c.port.dial(a.ctx) == nil:
		return "its port answers"
	case c.route != nil:
		// It let us in, and a task lost the connection later.
		defer a.Waiting(host, "")
		if f := a.poll(a.ctx, c.route, new(wait), connectRequest{}); f != nil {
			return f.whyNotGone()
		}
		return "it answers again"
	}
	return ""
}

// whyNotGone returns "" only if nothing answers on the way to the host, or another machine has its address.
func (f *failure) whyNotGone() string {
	who := cmp.Or(f.proxy, "it")
	switch {
	case f.kind == notUp || f.keyChanged:
		return ""
	case f.kind == rejected:
		return who + " rejected the login"
	case f.kind == dropped || f.kind == closedDuringLogin:
		return who + " dropped the login"
	case f.kind == wrongHostKey && f.proxy != "":
		return "the host key of " + f.proxy + " was not accepted"
	case f.kind == wrongHostKey:
		return "it answers, and its host key was not accepted"
	}
	return "it could not be tried"
}
