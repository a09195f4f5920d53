package transport

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// maxSessions leaves half of the ten channels that sshd allows a connection to plain ssh.
	// More than one is only opened for tasks that are delegated to one host at once. Further tasks wait.
	maxSessions = 5
	// retryAfter is how long a host that could not run a worker is left alone. A task may install Python.
	retryAfter = 30 * time.Second
	// sessionDescriptors are a session's socket, the pipe for ssh's errors, and Go's handle on the process.
	sessionDescriptors = 3
)

var (
	errBusy = errors.New("every session to the host is busy")
	errFull = errors.New("the limit on open files allows no more sessions")
)

// pool owns the sessions, and lends each to one borrower at a time.
type pool struct {
	// capacity limits the sessions to all hosts together. A full pool refuses, and does not make room: Ansible takes
	// the hosts in turn, so each would have lost its session by its next task.
	capacity int
	// tasks are the goroutines that end sessions and connections.
	tasks sync.WaitGroup

	mu     sync.Mutex
	logins map[string]*login
	// size counts the sessions from before they start until they have ended.
	size   int
	closed bool
}

// capacity gives the sessions half of the descriptors that this process may have.
func capacity() (int, error) {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return int(min(limit.Cur, 1<<20) / 2 / sessionDescriptors), err
}

// peek returns the notes of a session that nobody has borrowed.
func (p *pool) peek(key string) json.RawMessage {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.idle(key); s != nil {
		return s.notes
	}
	return nil
}

// borrow lends a session that nobody has borrowed, and waits for one if the host has all that it may have.
// Without a session, the reply says whether one may be opened.
func (p *pool) borrow(ctx context.Context, key string) (*session, reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		if s := p.idle(key); s != nil {
			s.lent = true
			s.login.users++
			return s, reply{Notes: s.notes, Idle: time.Since(s.lastUsed).Seconds()}
		}
		err := p.refusal(p.logins[key])
		if errors.Is(err, errBusy) {
			if err = p.awaitChange(ctx, p.logins[key]); err == nil {
				continue
			}
		}
		if err != nil {
			return nil, reply{Refused: err.Error()}
		}
		return nil, reply{}
	}
}

// open starts a session and lends it.
func (p *pool) open(ctx context.Context, r request) (*session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.logins[r.Key]
	if err := p.refusal(l); err != nil {
		return nil, err
	}
	if l == nil {
		l = &login{host: r.Host}
		p.logins[r.Key] = l
	}
	l.opening++
	l.users++
	p.size++
	p.mu.Unlock()
	s, control, err := connect(ctx, r)
	p.mu.Lock()
	l.opening--
	if err != nil {
		p.size--
		p.release(l)
		// A host that is down may be up for the very next task.
		if !errors.Is(err, errNoConnection) {
			l.failure, l.failedAt = err, time.Now()
		}
		return nil, err
	}
	s.login, s.lent = l, true
	l.ssh = r.ssh()
	l.control = control
	l.sessions = append(l.sessions, s)
	return s, nil
}

func (p *pool) giveBack(s *session, notes json.RawMessage, otherUsers bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.lent = false
	s.notes = notes
	s.otherUsers = otherUsers
	s.lastUsed = time.Now()
	p.release(s.login)
	if s.retired {
		p.remove(s, s.end)
	}
}

// discard ends a session that is on loan.
func (p *pool) discard(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release(s.login)
	p.remove(s, s.end)
}

// abandon takes back a session whose borrower has gone, as at a task's timeout. Plain ssh leaves such a command
// running, so the session lasts until the command or the run ends.
func (p *pool) abandon(ctx context.Context, s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(s, func() {
		s.finish(ctx)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.release(s.login)
	})
}

// use keeps a login from expiring, for a plain ssh command, until done is called.
func (p *pool) use(key string) (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.logins[key]
	if l == nil {
		return func() {}
	}
	l.users++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.release(l)
	}
}

// endOtherUsers ends the idle sessions that keep a become user's process on a host, since usermod and userdel refuse
// such a user. It spares those of the login with this key, whose own worker sees to that.
func (p *pool) endOtherUsers(host, key string) {
	var ending []*session
	p.mu.Lock()
	for other, l := range p.logins {
		if l.host != host || other == key {
			continue
		}
		for _, s := range slices.Clone(l.sessions) {
			if s.otherUsers && !s.lent {
				p.remove(s, s.end)
				ending = append(ending, s)
			}
		}
	}
	p.mu.Unlock()
	for _, s := range ending {
		<-s.exited
	}
}

// reset ends the idle sessions of a host, and the others when they come back.
func (p *pool) reset(host string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.logins {
		if l.host == host {
			l.failure = nil
			p.retire(l)
		}
	}
}

// close ends every session. None may be on loan.
func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	for _, l := range p.logins {
		p.retire(l)
	}
	p.mu.Unlock()
	p.tasks.Wait()
}

// expire ends the sessions of a login that has been idle for ControlPersist, as ssh would have closed its connection.
// They kept that connection open, and it would now stay as long again, so it is stopped too.
func (p *pool) expire(l *login) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || l.users > 0 || len(l.sessions) == 0 || time.Since(l.idleSince) < l.control.persist {
		return
	}
	p.retire(l)
	for _, other := range p.logins {
		if other.control.path == l.control.path && other.users+len(other.sessions) > 0 {
			return
		}
	}
	ssh := l.ssh
	p.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = ssh.with(ctx, "-O", "stop").Run() // It fails if the connection has already closed.
	})
}

// The remaining methods need the lock.

func (p *pool) idle(key string) *session {
	l := p.logins[key]
	if l == nil {
		return nil
	}
	for _, s := range slices.Clone(l.sessions) {
		switch {
		case s.lent:
		case s.alive():
			return s
		default:
			p.remove(s, s.end)
		}
	}
	return nil
}

// awaitChange gives up the lock until one of a login's sessions is free or has gone.
func (p *pool) awaitChange(ctx context.Context, l *login) error {
	changed := make(chan struct{})
	l.waiting = append(l.waiting, changed)
	p.mu.Unlock()
	defer p.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// refusal says why no session may be opened now for a login, which is nil if it is new.
func (p *pool) refusal(l *login) error {
	if l != nil && l.refusal() != nil {
		return l.refusal()
	}
	if p.size >= p.capacity {
		return errFull
	}
	return nil
}

// release counts one user less, and starts the wait for expiry after the last.
func (p *pool) release(l *login) {
	l.users--
	l.wakeWaiting()
	l.idleSince = time.Now()
	if l.expiry != nil {
		l.expiry.Stop()
	}
	if l.users == 0 && len(l.sessions) > 0 {
		l.expiry = time.AfterFunc(l.control.persist, func() { p.expire(l) })
	}
}

func (p *pool) retire(l *login) {
	for _, s := range slices.Clone(l.sessions) {
		s.retired = true
		if !s.lent {
			p.remove(s, s.end)
		}
	}
}

// remove takes a session out of the pool, and calls end without the lock.
func (p *pool) remove(s *session, end func()) {
	s.login.sessions = slices.DeleteFunc(s.login.sessions, func(other *session) bool { return other == s })
	s.login.wakeWaiting()
	p.tasks.Go(func() {
		end()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.size--
	})
}
