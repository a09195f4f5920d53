// Package transport makes Ansible fast: it keeps a Python worker running on each host for the length of a run.
//
// Ansible forks for every task, so nothing in it can hold a connection. The broker holds them, and lends one
// to the connection plugin for each exchange with the worker. Both are in python/terraform_ansible/transport.
// It lends the descriptor itself, so modules, files and secrets never pass through the provider.
package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/unixsocket"
)

// Broker holds the ssh sessions of one run.
type Broker struct {
	socket  string
	pool    pool
	stop    context.CancelFunc
	serving sync.WaitGroup

	mu    sync.Mutex
	stats Stats
}

// Start listens on a Unix socket in dir, which only this user may be able to enter.
func Start(dir string) (*Broker, error) {
	ctx, stop := context.WithCancel(context.Background())
	b := &Broker{
		socket: filepath.Join(dir, "broker"),
		pool:   pool{logins: map[string]*login{}},
		stop:   stop,
		stats:  Stats{Fallbacks: map[string]int{}},
	}
	var err error
	b.pool.capacity, err = capacity()
	if err == nil {
		err = unixsocket.Serve(ctx, b.socket, &b.serving, func(conn *net.UnixConn) { b.serve(ctx, conn) })
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("starting the fast transport: %w", err)
	}
	return b, nil
}

// Socket is the path to give to transport.accelerate.
func (b *Broker) Socket() string { return b.socket }

// Stats counts what has happened so far.
func (b *Broker) Stats() Stats {
	b.mu.Lock()
	defer b.mu.Unlock()
	stats := b.stats
	stats.Fallbacks = maps.Clone(stats.Fallbacks)
	return stats
}

// Close ends every session. It takes about a second when a host does not answer.
func (b *Broker) Close() {
	b.stop()
	b.serving.Wait()
	b.pool.close()
}

// serve answers one client, which can have one session on loan.
func (b *Broker) serve(ctx context.Context, conn *net.UnixConn) {
	var lent *session
	defer func() {
		if lent != nil {
			b.pool.abandon(ctx, lent)
		}
	}()
	for requests := newDecoder(conn); ; {
		r, err := requests.next()
		if err != nil || (lent != nil) != (r.Op == opReturn || r.Op == opDiscard) {
			return
		}
		if r.Op == opFallback {
			defer b.pool.use(r.Key)()
		}
		var answer reply
		lent, answer = b.handle(ctx, r, lent)
		if send(conn, answer, lent) != nil {
			return
		}
	}
}

// handle returns the session that the client has on loan after its request, if any.
func (b *Broker) handle(ctx context.Context, r request, lent *session) (*session, reply) {
	switch r.Op {
	case opPeek:
		return nil, reply{Notes: b.pool.peek(r.Key)}
	case opBorrow:
		b.pool.endOtherUsers(r.Host, r.Key)
		return b.pool.borrow(ctx, r.Key)
	case opOpen:
		s, err := b.pool.open(ctx, r)
		if err != nil {
			return nil, reply{Refused: err.Error(), Busy: errors.Is(err, errBusy)}
		}
		b.count(func(stats *Stats) { stats.Sessions++ })
		return s, reply{}
	case opReturn:
		b.pool.giveBack(lent, r.Notes, r.OtherUsers)
		if r.Module {
			b.count(func(stats *Stats) {
				stats.Modules++
				if r.Become {
					stats.Become++
				}
			})
		}
	case opDiscard:
		b.pool.discard(lent)
		select {
		case <-lent.exited:
		case <-ctx.Done():
		}
		return nil, reply{Stderr: lent.stderr.String()}
	case opReset:
		b.pool.reset(r.Host)
	case opFallback:
		b.pool.endOtherUsers(r.Host, r.Key)
		b.count(func(stats *Stats) { stats.Fallbacks[r.Reason]++ })
	}
	return nil, reply{}
}

func (b *Broker) count(change func(*Stats)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(&b.stats)
}

// send writes a reply, with the descriptor of the session that it lends.
func send(conn *net.UnixConn, answer reply, lent *session) error {
	line, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	written := 0
	if lent != nil {
		raw, err := lent.conn.SyscallConn()
		if err != nil {
			return err
		}
		var sendErr error
		err = raw.Control(func(fd uintptr) {
			written, _, sendErr = conn.WriteMsgUnix(line, syscall.UnixRights(int(fd)), nil)
		})
		if err := errors.Join(err, sendErr); err != nil {
			return err
		}
	}
	if written < len(line) {
		_, err = conn.Write(line[written:])
	}
	return err
}
