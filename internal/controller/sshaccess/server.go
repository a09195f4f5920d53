package sshaccess

import (
	"context"
	"time"
)

// From OpenSSH 9.8, each rejected login adds 5 seconds to a penalty that runs down in real time, and a client whose
// penalty passes 15 seconds is banned. We count twice that, which leaves room for a second run on the same host.
const (
	penaltyPerFailure = 10 * time.Second
	// penaltyBeforeRepeat makes a rejected login repeat after 6 seconds, and then every 10.
	penaltyBeforeRepeat = 4 * time.Second
	// penaltyBeforeFirst lets another login, or a wait's last, follow one failure at once.
	penaltyBeforeFirst = penaltyPerFailure
)

// server is one sshd, which several hosts and users may share. We make one login to it at a time.
type server struct {
	id   string
	turn chan struct{}
	// penaltyEnds is when our count of the penalty has run down.
	penaltyEnds time.Time
}

func newServer(id string) *server { return &server{id: id, turn: make(chan struct{}, 1)} }

// lock returns false if the context ends first.
func (s *server) lock(ctx context.Context) bool {
	select {
	case s.turn <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *server) unlock() { <-s.turn }

func (s *server) noteFailure(f *failure) {
	if !f.kind.isPenalized() {
		return
	}
	if s.penaltyEnds.Before(f.time) {
		s.penaltyEnds = f.time
	}
	s.penaltyEnds = s.penaltyEnds.Add(penaltyPerFailure)
}

// firstTry is the earliest time for any login.
func (s *server) firstTry() time.Time { return s.penaltyEnds.Add(-penaltyBeforeFirst) }

// nextTry is the earliest time to repeat a login that failed.
func (s *server) nextTry(last *failure, isLast bool) time.Time {
	switch {
	case !last.kind.isPenalized():
		return last.time.Add(pollInterval)
	case isLast:
		return s.firstTry()
	}
	return s.penaltyEnds.Add(-penaltyBeforeRepeat)
}
