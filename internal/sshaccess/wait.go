package sshaccess

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const (
	pollInterval = 500 * time.Millisecond
	// rejectionWindow is how long a new machine may take to install its keys once sshd is up.
	rejectionWindow = time.Minute
	// cloudInitProbe prints a status line on a machine that has cloud-init.
	cloudInitProbe = `/bin/sh -c 'command -v cloud-init >/dev/null && cloud-init status'`
)

// await returns once the route's host lets us in, and cloud-init is done with a new one.
func (a *Access) await(ctx context.Context, rt *route, task string) error {
	rt.Lock()
	defer rt.Unlock()
	if rt.ready {
		return nil
	}
	a.tried.Store(rt.request.Host, rt)
	rt.trust.Lock()
	defer rt.trust.Unlock()

	// All hosts of a task share one clock, so that those queued behind dead ones do not start it again.
	started, _ := once(a, &a.clocks, task, func() (time.Time, error) { return time.Now(), nil })
	deadline := started.Add(a.WaitTimeout)
	if a.NoWait || rt.gaveUp {
		deadline = started
	}
	defer a.Waiting(rt.request.Host, "")
	err := a.poll(ctx, rt, started, deadline)
	rt.ready, rt.gaveUp = err == nil, err != nil
	return err
}

func (a *Access) poll(ctx context.Context, rt *route, started, deadline time.Time) error {
	cloudInit := !rt.trust.met && !a.NoWait && !rt.request.Windows && a.WaitForCloudInit
	for upSince, booting := started, false; ; {
		result, err := a.probe(ctx, rt, cloudInit)
		if err != nil {
			return err
		}
		pause, now := pollInterval, time.Now()
		if result.loggedIn {
			booting = cloudInit && (booting || rt.trust.isNew()) && strings.Contains(result.stdout, "status: running")
			a.met(rt)
			if !booting {
				return nil
			}
			if now.After(deadline) {
				a.Warn("Playbook started before cloud-init was done", fmt.Sprintf("cloud-init was still running on %s after %v. "+
					"Raise ssh.wait_timeout to wait longer.", rt.request.Host, a.WaitTimeout))
				return nil
			}
			a.Waiting(rt.request.Host, "cloud-init")
			pause = time.Second
		} else {
			kind, cause, err := a.explain(rt, result.stderr)
			switch {
			case err != nil:
				return err
			case kind == notUp:
				upSince = now
			case !rt.trust.isNew() || now.Sub(upSince) > rejectionWindow:
				deadline = started
				fallthrough
			default:
				// Slowly: servers lock out a client that fails often.
				pause = min(5*time.Second, time.Second+now.Sub(upSince)/5)
			}
			if now.After(deadline) {
				return a.gaveUp(rt, kind, cause, now.Sub(started))
			}
			rt.trust.forget()
			a.Waiting(rt.request.Host, "SSH: "+cause)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

// probe logs in with the host's real settings, which also opens the control master for the tasks.
func (a *Access) probe(ctx context.Context, rt *route, cloudInit bool) (outcome, error) {
	remote := "exit 0"
	if cloudInit {
		remote = cloudInitProbe
	}
	if rt.bastion != nil {
		_ = os.Remove(rt.bastionLog) // There is none before the first attempt.
	}
	// The cause of a failure is only in what ssh prints, so it must not be quiet.
	stock := slices.DeleteFunc(slices.Clone(rt.request.Command[1:]), func(arg string) bool { return arg == "-q" })
	return a.ssh(ctx, slices.Concat(rt.request.Command[:1], options("LogLevel=INFO"), rt.Before, stock, rt.After, []string{rt.Address, remote}), rt.Env)
}

// explain classifies a failed login. It returns an error for one that waiting cannot cure.
func (a *Access) explain(rt *route, stderr string) (trouble, string, error) {
	who, trust, prefix := fmt.Sprintf("%s (%s)", rt.request.Host, rt.target), rt.trust, ""
	if rt.bastion != nil {
		log, _ := os.ReadFile(rt.bastionLog) // The hop may not have started.
		if kind, _ := diagnose(stderr); kind == notUp && len(significant(string(log))) > 0 {
			stderr, who, trust, prefix = string(log), "the bastion "+a.Bastion.Address, rt.bastion, "at the bastion: "
		}
	}
	kind, cause := diagnose(stderr)
	switch kind {
	case wrongHostKey:
		a.HostKeyRefused()
		return kind, "", errors.New(trust.refusal(who, stderr))
	case misconfigured:
		return kind, "", fmt.Errorf("cannot connect to %s: %s%s", rt.target, prefix, cause)
	}
	return kind, prefix + cause, nil
}

func (a *Access) gaveUp(rt *route, kind trouble, cause string, waited time.Duration) error {
	after := ""
	if waited >= time.Second {
		after = fmt.Sprintf(" after %v", waited.Round(time.Second))
	}
	if kind == rejected {
		rt.rejected = true
		return fmt.Errorf("the login to %s was rejected%s: %s\nCheck the user, and its key or password.", rt.target, after, cause)
	}
	if a.NoWait {
		return fmt.Errorf("no SSH connection to %s: %s", rt.target, cause)
	}
	return fmt.Errorf("no SSH connection to %s%s: %s\nCheck the address and the firewall, or raise ssh.wait_timeout.", rt.target, after, cause)
}

// met records a login, and pins a declared host's key.
func (a *Access) met(rt *route) {
	rt.trust.met = true
	var pin *job.Pin
	if rt.trust.machine != "" {
		pin = new(rt.trust.pin())
	}
	a.LoggedIn(rt.request.Host, pin)
}

// StillThere tells how it is known that a host which a task could not use is not gone, or returns "".
func (a *Access) StillThere(host string) string {
	stored, tried := a.tried.Load(host)
	if !tried {
		return ""
	}
	rt := stored.(*route)
	rt.Lock()
	defer rt.Unlock()
	if rt.rejected {
		return "it rejected the login"
	}
	if !rt.ready {
		return ""
	}
	if result, err := a.probe(a.ctx, rt, false); err == nil && result.loggedIn {
		return "it answers again"
	}
	return ""
}
