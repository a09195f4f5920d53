// Package sshaccess decides how OpenSSH reaches each host of a run: keys, passwords, host keys and the bastion.
// It waits for a host at first use, and serves an agent for the keys that the provider signs with.
//
// The connection plugin asks on a socket (questions.go). Each way to a host is a route (route.go), which is tried
// (connection.go) until it works or the time is up (wait.go). The reply is the command line for Ansible's own ssh.
package sshaccess

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/unixsocket"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret/sshkeys"
)

// Config is what one run's access depends on. Its functions are called from several goroutines.
type Config struct {
	job.SSH
	// NoWait makes a host that does not answer unreachable at once.
	NoWait bool
	// Dir is a private directory with a short path that needs no quoting.
	Dir string
	// Program is the file that serves as askpass and as the shim. Empty means this process's own.
	Program string
	// WorkingDir and Env are those of Ansible.
	WorkingDir string
	Env        job.Env

	// Waiting says what a host is awaited for, or with "" that it no longer is.
	Waiting func(host, what string)
	Warn    func(summary, detail string)
	// Abort ends the run.
	Abort func(message string)
	// Secret reveals a password that came from the user's own variables.
	Secret         func(password string)
	HostKeyRefused func()
	// KeyChanged names a host that presented another key than the expected one.
	KeyChanged func(host string)
	// LoggedIn reports a login, with the pins of a declared host.
	LoggedIn func(host string, pins []job.Pin)
	// Rejected is called by Close for each login that a server has rejected and not accepted since.
	Rejected func(sentPassword bool)
	Sign     func(job.SignRequest) (job.SignReply, error)
}

// Access answers the connection plugin's questions during one run.
type Access struct {
	Config
	ctx        context.Context
	cancel     context.CancelFunc
	serving    sync.WaitGroup
	files      atomic.Int64
	knownHosts sshkeys.KnownHosts
	pins       pins

	usersFiles     memo[string, sshkeys.KnownHosts]
	keyOptions     memo[job.Key, []string]
	trusts         memo[string, *trust]
	servers        memo[string, *server]
	passwords      memo[passwordID, *password]
	hops           memo[string, *connection]
	routes         memo[string, *route]
	controlSockets memo[string, string]
	ports          memo[string, *port]
	ignored        memo[otherSSHRequest, string]
	clocks         memo[string, time.Time]

	mu sync.Mutex
	// agentSocket is SSH_AUTH_SOCK as Ansible's process has it.
	agentSocket string
	connections []*connection
	opened      []*route
	answers     map[string]*answer
	contacts    map[string]contact
	delegations map[string]delegation
}

// Start checks the shared key and begins to answer on Socket.
func Start(ctx context.Context, config Config) (*Access, error) {
	a := &Access{
		Config: config, agentSocket: config.Env["SSH_AUTH_SOCK"],
		pins:    pins{byHost: job.Pins{}, loggedIn: map[string]bool{}},
		answers: map[string]*answer{}, contacts: map[string]contact{}, delegations: map[string]delegation{},
	}
	a.ctx, a.cancel = context.WithCancel(ctx)
	maps.Copy(a.pins.byHost, config.Pins)
	if err := a.start(); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Access) start() (err error) {
	if a.knownHosts, err = sshkeys.ParseKnownHosts(a.KnownHosts); err != nil {
		return fmt.Errorf("known_hosts cannot be used: %w", err)
	}
	if _, err := a.offer(a.Key); err != nil {
		return err
	}
	if err := a.linkHelpers(); err != nil {
		return err
	}
	return unixsocket.Serve(a.ctx, a.Socket(), &a.serving, a.serve)
}

// Socket is where the connection plugin asks.
func (a *Access) Socket() string { return filepath.Join(a.Dir, socketName) }

// Close ends every wait, stops the agents, and logs out of the bastion and of jump hosts.
func (a *Access) Close() {
	a.cancel()
	a.serving.Wait()
	a.saveAnnouncedKeys()
	for _, l := range a.connections {
		if l.isOpenHop() {
			a.closeHop(l)
		}
		if l.password.wasRejected() || (l.last != nil && l.last.kind == rejected) {
			a.Rejected(l.password.wasRejected())
		}
	}
}

func (a *Access) newPath(prefix string) string {
	return filepath.Join(a.Dir, fmt.Sprint(prefix, a.files.Add(1)))
}

func (a *Access) currentAgentSocket() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.agentSocket
}

// memo holds values that are each computed once, however many hosts ask at a time.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	stored, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return stored.(func() (V, error))()
}

// getOr is get for a value that cannot fail: the first one that is offered stays.
func (m *memo[K, V]) getOr(key K, value V) V {
	first, _ := m.get(key, func() (V, error) { return value, nil })
	return first
}

// keyOf joins texts into one key of a memo.
func keyOf(parts ...any) string { return fmt.Sprintf("%q", parts) }
