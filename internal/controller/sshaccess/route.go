package sshaccess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// The values of connectRequest.Wait. Without one, the command does not log in.
const (
	waitForTimeout = "timeout"
	// waitOnce is for a task that has a time limit and tries again by itself.
	waitOnce = "once"
)

// connectRequest asks how to reach a host. connection.py sends it.
type connectRequest struct {
	Host string `json:"host"`
	// TaskHost is the host whose task this is. With delegate_to, that is not Host.
	TaskHost string `json:"task_host"`
	Address  string `json:"address"`
	// Command is the ssh command that Ansible would run, up to the destination.
	Command []string `json:"command"`
	// CopyArguments are Ansible's options for scp or sftp, if the reply is to be for one of those.
	CopyArguments  []string `json:"copy_arguments"`
	Password       string   `json:"password"`
	PasswordPrompt string   `json:"password_prompt"`
	// OwnKey and OwnArguments come from the host's variables, which take precedence over the run's settings.
	OwnKey       bool   `json:"own_key"`
	OwnArguments string `json:"own_arguments"`
	AgentSocket  string `json:"agent_socket"`
	Windows      bool   `json:"windows"`

	Wait string `json:"wait"`
	// Clock is the same for all hosts that share one wait_timeout.
	Clock             string `json:"clock"`
	IgnoreUnreachable bool   `json:"ignore_unreachable"`
}

// route is one way to log in to a host of the inventory.
type route struct {
	*connection
	host string
	// target names the user, address and port, for messages.
	target  string
	windows bool
	// ready says that the host was awaited and came up, and gaveUp that it did not. Neither is awaited again.
	ready, gaveUp atomic.Bool
}

func (a *Access) connect(ctx context.Context, r connectRequest) (reply, error) {
	r.Host = cmp.Or(r.Host, r.Address)
	a.mu.Lock()
	a.agentSocket = cmp.Or(r.AgentSocket, a.agentSocket)
	a.mu.Unlock()

	a.noteDelegation(r)
	if a.Hosts[r.Host].IsReplaced {
		a.noteContact(r.Host, contact{failure: &failure{showsGone: true}})
		return reply{}, errors.New("another machine has its address now")
	}
	rt, err := a.routes.get(keyOf(r.Host, r.Address, r.Password, r.Command), func() (*route, error) {
		return a.newRoute(r)
	})
	if err != nil {
		a.noteContact(r.Host, contact{failure: &failure{kind: misconfigured, cause: err.Error()}})
		return reply{}, err
	}
	if r.Wait != "" {
		f, err := a.awaitLogin(ctx, rt, r)
		a.noteContact(r.Host, contact{route: rt, failure: f})
		if f != nil && f.keyChanged {
			a.KeyChanged(r.Host)
		}
		if err != nil {
			return reply{}, err
		}
	}
	if r.CopyArguments != nil {
		return rt.reply(copyArguments(r.CopyArguments)), nil
	}
	return rt.reply(rt.options.arguments()), nil
}

// reply puts the route's options around the user's.
func (rt *route) reply(users []string) reply {
	return reply{Arguments: rt.arguments(users, rt.password.isUsable()), Env: rt.env.With(rt.passwordEnv)}
}

func (a *Access) newRoute(r connectRequest) (*route, error) {
	if !isSafeAddress(r.Address) {
		return nil, fmt.Errorf("the address %q is not a host name or an IP address", r.Address)
	}
	l := &connection{
		program: r.Command[0], options: parseOptions(r.Command[1:]), destination: r.Address,
		after: settings("BatchMode=yes"),
	}
	// The run's own key is offered below, and its file may be on another machine.
	l.options = slices.DeleteFunc(l.options, func(o option) bool {
		return o == option{'o', `IdentityFile="` + a.PrivateKeyFile + `"`}
	})
	config, err := a.effective(append([]string{l.program}, l.options.arguments()...), r.Address)
	if err != nil {
		return nil, err
	}
	rt := &route{connection: l, host: r.Host, target: config.user + "@" + config.endpoint(), windows: r.Windows}

	trustID := keyOf(r.Host, config.endpoint(), string(cmp.Or(a.Checking, config.checking)))
	l.trust, err = a.trusts.get(trustID, func() (*trust, error) {
		return a.newTrust(a.identify(r.Host, config), config)
	})
	if err != nil {
		return nil, err
	}
	keyOptions, err := a.offer(a.keyFor(r))
	if err != nil {
		return nil, err
	}
	l.before = slices.Concat(keyOptions, l.trust.options)
	l.hasKey = r.OwnKey || len(keyOptions) > 0

	password := cmp.Or(r.Password, a.Password)
	if a.usesProxyCommand(r.OwnArguments) {
		a.addProxyCommand(l, config)
	} else if a.usesBastion(r.OwnArguments) {
		bastion, err := a.bastion(l.program)
		if err != nil {
			return nil, fmt.Errorf("the bastion cannot be used: %w", err)
		}
		l.goThrough(bastion, toDestination, config.endpoint())
	} else if err := a.addOwnProxy(l, config, 0, password); err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", rt.target, err)
	}
	if l.via != nil {
		rt.target += " through " + l.via.name
	}
	l.name = fmt.Sprintf("%s (%s)", r.Host, rt.target)
	a.register(l, config)

	// Without a key of ours, the keys of the user's agent could use up the server's tries.
	methods := "password,keyboard-interactive,publickey"
	if l.hasKey {
		methods = "publickey,password,keyboard-interactive"
	}
	a.addPassword(l, config.user, password, r.PasswordPrompt,
		"PasswordAuthentication=yes", "KbdInteractiveAuthentication=yes", "PreferredAuthentications="+methods)

	// A control socket that is shared with anything else could lead to another machine, and skips the host key check.
	socket := "none"
	if config.controlPath != "" {
		socket = a.controlSockets.getOr(keyOf(trustID, config.user, l.server.id), a.newPath("c"))
	}
	l.before = append(l.before, settings("ControlPath="+socket)...)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.opened = append(a.opened, rt)
	return rt, nil
}

// isSafeAddress tells whether an address stays one word on ssh's command line and in a ProxyCommand.
func isSafeAddress(address string) bool {
	return address != "" && address[0] != '-' &&
		!strings.ContainsAny(address, "'\"`$\\") && !strings.ContainsFunc(address, unicode.IsSpace)
}

func (a *Access) keyFor(r connectRequest) job.Key {
	switch own := a.Hosts[r.Host].Key; {
	case own.Public != "":
		return own
	case r.OwnKey:
		return job.Key{}
	}
	return a.Key
}
