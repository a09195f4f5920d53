// Package sshaccess decides how OpenSSH reaches each host of a run: keys, passwords, host keys and the bastion.
// It waits for a host at first use, and serves an agent for the keys that the provider signs with.
package sshaccess

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/sshkeys"
)

// Config is what one run's access depends on. Its functions are called from several goroutines.
type Config struct {
	job.SSH
	// NoWait gives each host one attempt.
	NoWait bool
	// Dir is a private folder with a short path that needs no quoting.
	Dir string
	// WorkingDir and Env are those of Ansible.
	WorkingDir string
	Env        map[string]string

	// Waiting says what a host is awaited for, or with "" that it no longer is.
	Waiting func(host, what string)
	Warn    func(summary, detail string)
	// Secret reveals a password that came from the user's own variables.
	Secret         func(password string)
	HostKeyRefused func()
	// LoggedIn reports a login, with the pin of a declared host.
	LoggedIn func(host string, pin *job.Pin)
	Sign     func(job.SignRequest) (job.SignReply, error)
}

// Access answers the connection plugin's questions during one run.
type Access struct {
	Config
	ctx            context.Context
	cancel         context.CancelFunc
	serving        sync.WaitGroup
	names          atomic.Int64
	knownHostsFile string
	// passwords holds an answer by token, and latest a *route by host.
	passwords, latest sync.Map
	// tried holds, by host, the *route that was last awaited.
	tried sync.Map

	mu         sync.Mutex
	identities memo[job.Key, []string]
	hops       memo[string, hop]
	trusts     memo[string, *trust]
	routes     memo[string, *route]
	sockets    memo[string, string]
	clocks     memo[string, time.Time]
}

// Start checks the shared keys and begins to answer on Socket.
func Start(ctx context.Context, config Config) (*Access, error) {
	a := &Access{Config: config}
	a.ctx, a.cancel = context.WithCancel(ctx)
	_, err := a.identity(a.Key)
	if err = cmp.Or(err, a.installHelpers(), a.saveKnownHosts(), a.listen(a.Socket(), a.serve)); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Socket is where the connection plugin asks.
func (a *Access) Socket() string { return filepath.Join(a.Dir, "access") }

// Close ends every wait, and stops the agents.
func (a *Access) Close() {
	a.cancel()
	a.serving.Wait()
}

func (a *Access) saveKnownHosts() error {
	if a.KnownHosts == "" {
		return nil
	}
	a.knownHostsFile = a.newPath("known")
	return os.WriteFile(a.knownHostsFile, []byte(sshkeys.Tidy(a.KnownHosts)), 0o600)
}

func (a *Access) listen(socket string, serve func(net.Conn)) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	context.AfterFunc(a.ctx, func() { _ = listener.Close() })
	a.serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(pollInterval) // Out of file descriptors, for now.
				continue
			}
			a.serving.Go(func() {
				defer context.AfterFunc(a.ctx, func() { _ = conn.Close() })()
				defer conn.Close()
				serve(conn)
			})
		}
	})
	return nil
}

// question is one message on the socket. One of its fields is set.
type question struct {
	Connect  *request  `json:"connect,omitempty"`
	Password *prompted `json:"password,omitempty"`
	// GrantFor asks for the way in which a host was last reached.
	GrantFor string `json:"grant_for,omitempty"`
}

func (a *Access) serve(conn net.Conn) {
	var q question
	if json.NewDecoder(conn).Decode(&q) != nil {
		return
	}
	var reply any
	switch {
	case q.Password != nil:
		reply = a.password(*q.Password)
	case q.Connect != nil && len(q.Connect.Command) > 0:
		reply = a.connect(*q.Connect)
	default:
		reply = a.grantFor(q.GrantFor)
	}
	_ = json.NewEncoder(conn).Encode(reply) // Whoever asked may have been stopped.
}

func (a *Access) connect(r request) grant {
	rt, err := a.route(a.ctx, r)
	if err == nil && r.Wait {
		err = a.await(a.ctx, rt, r.Task)
	}
	if err != nil {
		return grant{Error: err.Error()}
	}
	a.latest.Store(r.Host, rt)
	return rt.grant
}

func (a *Access) grantFor(name string) grant {
	if rt, ok := a.latest.Load(name); ok {
		return rt.(*route).grant
	}
	host, declared := a.Hosts[name]
	if !declared {
		return grant{}
	}
	// A task that is delegated to the controller can be the first to reach its host.
	command := []string{"ssh"}
	if port := cmp.Or(host.Port, a.Port); port != 0 {
		command = append(command, "-p", strconv.Itoa(port))
	}
	if user := cmp.Or(host.User, a.User); user != "" {
		command = append(command, "-l", user)
	}
	return a.connect(request{Host: name, Address: cmp.Or(host.Address, name), Command: command, Wait: true})
}

func (a *Access) newPath(prefix string) string {
	return filepath.Join(a.Dir, fmt.Sprint(prefix, a.names.Add(1)))
}

// memo holds values that are each worked out once, however many hosts ask at a time.
type memo[K comparable, V any] map[K]func() (V, error)

func once[K comparable, V any](a *Access, m *memo[K, V], key K, compute func() (V, error)) (V, error) {
	a.mu.Lock()
	if *m == nil {
		*m = memo[K, V]{}
	}
	if (*m)[key] == nil {
		(*m)[key] = sync.OnceValues(compute)
	}
	get := (*m)[key]
	a.mu.Unlock()
	return get()
}
