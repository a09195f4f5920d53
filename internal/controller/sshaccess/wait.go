package sshaccess

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	pollInterval = 500 * time.Millisecond
	// rejectionWindow is how long a new machine may take to install its keys once sshd is up.
	rejectionWindow = time.Minute
	// maxDrops is how often a server may drop a login before that counts as a failure, even with no time to wait.
	maxDrops = 8
	// longestProxyPause ends the growth of the pause between tries through a ProxyCommand.
	longestProxyPause = 15 * time.Second
)

// wait decides whether a host is tried again.
type wait struct {
	// started is zero until the first failure.
	started time.Time
	timeout time.Duration
	// isOnce leaves all trying again to the task.
	isOnce bool

	rejectedSince time.Time
	drops         int
	// proxyPause doubles with each failure of a ProxyCommand, since each try starts a program that may be a cloud's
	// CLI.
	proxyPause time.Duration
}

// begin sets when the wait started. Hosts with one clock share the first such time, so that those which were queued
// behind dead ones do not wait all over again.
func (a *Access) begin(w *wait, clock string) {
	if w.started.IsZero() {
		w.started = a.clocks.getOr(clock, time.Now())
	}
}

func (w *wait) deadline() time.Time {
	deadline := w.started.Add(w.timeout)
	if windowEnds := w.rejectedSince.Add(rejectionWindow); !w.rejectedSince.IsZero() && windowEnds.Before(deadline) {
		return windowEnds
	}
	return deadline
}

func (w *wait) isOver(now time.Time) bool { return !w.started.IsZero() && !now.Before(w.deadline()) }

// pauseAfter returns how long to pause before the next attempt, or false if there is to be none.
// isNew says that the machine may have been created a moment ago.
func (w *wait) pauseAfter(f *failure, isNew bool, now time.Time) (time.Duration, bool) {
	switch {
	case w.isOnce || f.kind == wrongHostKey || f.kind == misconfigured:
		return 0, false
	case f.kind == dropped && w.drops < maxDrops:
		w.drops++
		return pollInterval + rand.N(pollInterval), true // At random, since others may have been dropped with it.
	case f.kind == rejected && (!isNew || f.hopeless):
		return 0, false
	case f.kind == rejected && w.rejectedSince.IsZero():
		w.rejectedSince = now
	case f.kind == notUp:
		w.rejectedSince = time.Time{}
	}
	pause := pollInterval
	if f.proxy == inProxyCommand {
		w.proxyPause = min(max(2*w.proxyPause, time.Second), longestProxyPause)
		pause = w.proxyPause
	}
	return min(pause, w.deadline().Sub(now)), !w.isOver(now)
}

// after returns " after 5s", or nothing for a wait that took no time.
func (w *wait) after() string {
	if waited := time.Since(w.started); w.timeout > 0 && waited >= time.Second {
		return fmt.Sprintf(" after %v", waited.Round(time.Second))
	}
	return ""
}

// awaitLogin returns once the route's host lets us in and, if it is new, cloud-init is done.
func (a *Access) awaitLogin(ctx context.Context, rt *route, r connectRequest) (*failure, error) {
	w := &wait{timeout: a.WaitTimeout, isOnce: r.Wait == waitOnce}
	if rt.ready.Load() && !w.isOnce && (rt.via == nil || rt.via.isOpenHop()) {
		return nil, nil
	}
	// Such a task asks whether a way in is open, as the old port or the old user.
	isProbe := r.IgnoreUnreachable && a.pins.hasAnswered(rt.host)
	if a.NoWait || w.isOnce || isProbe || rt.ready.Load() || rt.gaveUp.Load() {
		w.timeout = 0
	}
	defer a.Waiting(rt.host, "")
	f := a.poll(ctx, rt, w, r)
	if ctx.Err() != nil {
		return f, ctx.Err()
	}
	if f != nil {
		rt.gaveUp.CompareAndSwap(false, !w.isOnce && !isProbe)
		return f, rt.describe(f, w)
	}
	rt.ready.CompareAndSwap(false, !w.isOnce)
	return nil, nil
}

func (a *Access) poll(ctx context.Context, rt *route, w *wait, r connectRequest) *failure {
	at := loginTry{savesPassword: r.IgnoreUnreachable}
	if !w.isOnce { // Otherwise the task's own tries are one wait.
		at.since = time.Now()
	}
	for {
		checksCloudInit := a.WaitForCloudInit && !a.NoWait && !w.isOnce && !rt.windows && rt.trust.needsCloudInitCheck()
		remote := "exit 0"
		if checksCloudInit {
			remote = cloudInitProbe
		}
		at.isLast = w.isOver(time.Now())
		result, f := a.try(ctx, rt.connection, at, remote)

		pause, goesOn := time.Second, false
		if f == nil {
			a.noteLogin(rt)
			if checksCloudInit {
				f = a.checkCloudInit(rt, result.stdout)
			}
			if f != nil {
				a.begin(w, r.Clock)
				w.rejectedSince = time.Time{}
				if goesOn = !w.isOver(time.Now()); goesOn {
					a.Waiting(rt.host, "cloud-init")
				}
			}
		} else {
			a.begin(w, r.Clock)
			pause, goesOn = w.pauseAfter(f, rt.trust.mayLackKeys(), time.Now())
			if goesOn {
				a.Waiting(rt.host, "SSH: "+f.describe())
			}
		}
		if !goesOn || !sleep(ctx, pause) {
			return f
		}
	}
}

// describe makes the error for a host that was given up.
func (rt *route) describe(f *failure, w *wait) error {
	switch {
	case f.kind == wrongHostKey:
		return errors.New(f.cause)
	case f.kind == stillBooting:
		return fmt.Errorf("%s is not ready%s: %s\nRaise ssh.wait_timeout, or set ssh.wait_for_cloud_init to false.",
			rt.target, w.after(), f.cause)
	case f.kind == misconfigured:
		return fmt.Errorf("cannot connect to %s: %s", rt.target, f.describe())
	case f.kind == rejected && f.proxy == "" && rt.password.wasRejected():
		return fmt.Errorf("the login to %s was rejected%s: %s\nCheck the user and the password. "+
			"A run sends a rejected password at most twice, so that the account is not locked.", rt.target, w.after(),
			f.cause)
	case f.kind == rejected:
		return fmt.Errorf("the login to %s was rejected%s: %s\nCheck the user, and its key or password.",
			rt.target, w.after(), f.describe())
	case w.timeout == 0:
		return fmt.Errorf("no SSH connection to %s: %s", rt.target, f.describe())
	}
	return fmt.Errorf("no SSH connection to %s%s: %s\nCheck the address and the firewall, or raise ssh.wait_timeout.",
		rt.target, w.after(), f.describe())
}
