package sshaccess

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// request is the connection plugin's question: how do I reach this host?
type request struct {
	Host    string `json:"host"`
	Address string `json:"address"`
	// Command is the ssh command that Ansible would run, up to the destination.
	Command        []string `json:"command"`
	Password       string   `json:"password"`
	PasswordPrompt string   `json:"password_prompt"`
	// OwnKey and OwnArguments come from the host's variables, which beat the run's settings.
	OwnKey       bool   `json:"own_key"`
	OwnArguments string `json:"own_arguments"`
	Windows      bool   `json:"windows"`
	Task         string `json:"task"`
	Wait         bool   `json:"wait"`
}

// grant is the answer. ssh takes the first value of each option, so Before beats the user's and After yields.
type grant struct {
	Address string            `json:"address"`
	Before  []string          `json:"before"`
	After   []string          `json:"after"`
	Env     map[string]string `json:"env"`
	Error   string            `json:"error,omitempty"`
}

// route is one way to log in to one machine.
type route struct {
	// Mutex is held while the host is awaited.
	sync.Mutex
	grant
	request request
	// target names the user, address and port, for messages.
	target     string
	trust      *trust
	bastion    *trust
	bastionLog string
	ready      bool
	// gaveUp keeps a second task from waiting all over again.
	gaveUp bool
	// rejected says that the machine answered, and did not let us in.
	rejected bool
}

// keepAlive ends a connection to a frozen or cut-off host after a minute.
var keepAlive = options("ServerAliveInterval=15", "ServerAliveCountMax=3")

func (a *Access) route(ctx context.Context, r request) (*route, error) {
	if r.Address == "" || r.Address[0] == '-' || strings.ContainsAny(r.Address, "'\"`$\\") || strings.ContainsFunc(r.Address, unicode.IsSpace) {
		return nil, fmt.Errorf("the address %q is not a host name or an IP address", r.Address)
	}
	key := fmt.Sprintf("%q", append([]string{r.Host, r.Address, r.Password}, r.Command...))
	return once(a, &a.routes, key, func() (*route, error) {
		effective, err := a.effective(ctx, r.Command, r.Address)
		if err != nil {
			return nil, err
		}
		machine := net.JoinHostPort(effective.hostname, effective.port)
		rt := &route{request: r, target: effective.user + "@" + machine, grant: grant{Address: r.Address}}

		host, declared := a.Hosts[r.Host]
		rt.trust, err = once(a, &a.trusts, r.Host+" "+machine, func() (*trust, error) {
			if !declared {
				return a.newTrust(r.Host, nil, "", effective)
			}
			return a.newTrust(r.Host, &host, host.HostKey, effective)
		})
		if err != nil {
			return nil, err
		}
		identity, err := a.identity(a.keyFor(host, r))
		if err != nil {
			return nil, err
		}
		rt.Before = slices.Concat(identity, rt.trust.options)
		rt.After = slices.Concat(keepAlive, options("BatchMode=yes"))
		a.addPassword(rt)
		if a.Bastion.Address != "" && !proxyPattern.MatchString(r.OwnArguments) {
			if err := a.addBastion(ctx, rt); err != nil {
				return nil, fmt.Errorf("the bastion cannot be used: %w", err)
			}
		}
		// A socket shared with another run could lead to another machine, and would skip the host key check.
		if rt.bastion != nil || slices.ContainsFunc(r.Command, func(arg string) bool { return strings.HasPrefix(strings.ToLower(arg), "control") }) {
			socket, _ := once(a, &a.sockets, r.Host+" "+rt.target, func() (string, error) { return a.newPath("c"), nil })
			rt.Before = append(rt.Before, options("ControlPath="+socket)...)
		}
		return rt, nil
	})
}

func (a *Access) keyFor(host job.Host, r request) job.Key {
	switch {
	case host.Key.Public != "":
		return host.Key
	case r.OwnKey:
		return job.Key{}
	}
	return a.Key
}

func (a *Access) addPassword(rt *route) {
	rt.Env = map[string]string{}
	password := rt.request.Password
	if password == "" {
		password = a.Password
	}
	if password == "" {
		return
	}
	token := rand.Text()
	a.passwords.Store(token, answer{password, rt.request.PasswordPrompt})
	a.Secret(password)
	// Before OpenSSH 8.4, it takes a DISPLAY to make ssh use an askpass.
	rt.Env = map[string]string{"SSH_ASKPASS": a.helperPath(AskpassName), "SSH_ASKPASS_REQUIRE": "force", tokenEnv: token}
	if a.Env["DISPLAY"] == "" {
		rt.Env["DISPLAY"] = "none"
	}
	// Without a key of ours, the keys of the user's agent could use up the server's tries.
	methods := "password,keyboard-interactive,publickey"
	if rt.request.OwnKey || slices.Contains(rt.Before, "IdentitiesOnly=yes") {
		methods = "publickey,password,keyboard-interactive"
	}
	rt.Before = append(rt.Before, options("BatchMode=no", "PasswordAuthentication=yes", "KbdInteractiveAuthentication=yes",
		"PreferredAuthentications="+methods, "NumberOfPasswordPrompts=1")...)
}

func (a *Access) addBastion(ctx context.Context, rt *route) error {
	hop, err := a.bastion(ctx, rt.request.Command[0])
	if err != nil {
		return err
	}
	rt.bastion, rt.bastionLog = hop.trust, a.newPath("bastion")
	rt.target += " through the bastion " + a.Bastion.Address
	rt.Before = append(rt.Before, hop.proxyCommand(a.Bastion.Address, rt.bastionLog)...)
	rt.Env["SHELL"] = "/bin/sh" // ssh runs a proxy with the user's shell, which may be fish or nologin.
	return nil
}
