package transport

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	// maxSessions leaves most of the ten channels that sshd allows a connection to plain ssh.
	// More than one is only opened for tasks that are delegated to one host at once.
	maxSessions = 4
	// retryAfter is how long a host that could not run a worker is left alone. A task may install Python.
	retryAfter = 30 * time.Second
)

var errBusy = errors.New("every session to the host is busy")

// pool owns the sessions, and lends each to one borrower at a time.
type pool struct {
	bootstrap []byte

	mu     sync.Mutex
	logins map[string]*login
	ending sync.WaitGroup
}

// login is all that is known about one ssh command line.
type login struct {
	host     string
	sessions []*session
	opening  int
	failure  error
	failedAt time.Time
}

func (l *login) refusal() error {
	switch {
	case l.failure != nil && time.Since(l.failedAt) < retryAfter:
		return l.failure
	case len(l.sessions)+l.opening >= maxSessions:
		return errBusy
	}
	return nil
}

// idle finds a session that nobody has borrowed, and lends it if asked to.
// Without one, the reply says whether one may be opened.
func (p *pool) idle(key string, lend bool) (*session, reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.logins[key]
	if l == nil {
		return nil, reply{}
	}
	for _, s := range slices.Clone(l.sessions) {
		switch {
		case s.lent:
		case !s.alive():
			p.remove(s)
		default:
			s.lent = lend
			return s, reply{Notes: s.notes, Idle: time.Since(s.lastUsed).Seconds()}
		}
	}
	if err := l.refusal(); err != nil {
		return nil, reply{Refused: err.Error()}
	}
	return nil, reply{}
}

// open starts a session and lends it.
func (p *pool) open(ctx context.Context, r request) (*session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.logins[r.Key]
	if l == nil {
		l = &login{host: r.Host}
		p.logins[r.Key] = l
	}
	if err := l.refusal(); err != nil {
		return nil, err
	}
	l.opening++
	p.mu.Unlock()
	s, err := startSession(ctx, r, p.bootstrap)
	p.mu.Lock()
	l.opening--
	if err != nil {
		// A host that is down may be up for the very next task.
		if !errors.Is(err, errNoConnection) {
			l.failure, l.failedAt = err, time.Now()
		}
		return nil, err
	}
	s.lent = true
	l.sessions = append(l.sessions, s)
	return s, nil
}

func (p *pool) giveBack(s *session, notes json.RawMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.lent, s.notes, s.lastUsed = false, notes, time.Now()
	if s.retired {
		p.remove(s)
	}
}

func (p *pool) discard(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(s)
}

// reset ends the idle sessions of the hosts that match, and the others when they come back.
func (p *pool) reset(matches func(host string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.logins {
		if !matches(l.host) {
			continue
		}
		l.failure = nil
		for _, s := range slices.Clone(l.sessions) {
			if s.retired = true; !s.lent {
				p.remove(s)
			}
		}
	}
}

// remove needs the lock.
func (p *pool) remove(s *session) {
	l := p.logins[s.key]
	l.sessions = slices.DeleteFunc(l.sessions, func(other *session) bool { return other == s })
	p.ending.Go(s.end)
}
