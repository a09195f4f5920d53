package transport

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// grace is how long a worker has to finish tidying up before its ssh is killed.
	grace = time.Second
	// sshFailed is the exit status with which ssh reports its own errors.
	sshFailed = 255
)

var (
	errNoConnection = errors.New("ssh did not connect")
	errNoWorker     = errors.New("no Python 3.6 or later on the host")
	errNoisyLogin   = errors.New("the login shell prints text")
	errSilent       = errors.New("the worker did not start in time")
)

// session is one ssh process, with a worker at its far end.
type session struct {
	// conn is ssh's standard input and output. The plugin uses its descriptor directly.
	conn   *net.UnixConn
	cmd    *exec.Cmd
	kill   context.CancelFunc
	stderr tail
	exited chan struct{}

	// The pool guards the rest.
	login      *login
	notes      json.RawMessage
	lastUsed   time.Time
	lent       bool
	retired    bool
	otherUsers bool
}

// connect starts a session, if ssh's settings allow one.
func connect(ctx context.Context, r request) (*session, control, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(min(r.Timeout, 3600)*float64(time.Second)))
	defer cancel()
	found, err := r.ssh().control(ctx)
	if err != nil {
		return nil, found, err
	}
	s, err := startSession(ctx, r)
	return s, found, err
}

// startSession runs ssh, and returns once the worker has greeted. The context only limits that wait.
func startSession(ctx context.Context, r request) (*session, error) {
	near, far, err := socketPair()
	if err != nil {
		return nil, errNoConnection
	}
	lifetime, kill := context.WithCancel(context.Background())
	s := &session{conn: near, cmd: r.ssh().with(lifetime, r.Command), kill: kill, exited: make(chan struct{})}
	s.cmd.Stdin = far
	s.cmd.Stdout = far
	s.cmd.Stderr = &s.stderr
	err = s.cmd.Start()
	_ = far.Close()
	if err != nil {
		kill()
		_ = near.Close()
		return nil, errNoConnection
	}
	go func() {
		_ = s.cmd.Wait() // The exit status is read from ProcessState.
		// This wakes a borrower too, even if some other process still holds the far end.
		_ = near.CloseRead()
		close(s.exited)
	}()

	disarm := context.AfterFunc(ctx, func() { _ = near.SetDeadline(time.Now()) })
	err = s.greet(r.Input, r.Greeting)
	if !disarm() {
		err = errSilent
	}
	if err == nil {
		return s, nil
	}
	s.end()
	if s.cmd.ProcessState.ExitCode() == sshFailed {
		return nil, errNoConnection
	}
	return nil, err
}

func (s *session) greet(input, greeting string) error {
	_, _ = io.WriteString(s.conn, input) // Whatever fails the write fails the read.
	got := make([]byte, len(greeting))
	n, err := io.ReadFull(s.conn, got)
	switch {
	case !strings.HasPrefix(greeting, string(got[:n])):
		return errNoisyLogin
	case err != nil:
		return errNoWorker
	}
	return nil
}

func (s *session) alive() bool {
	select {
	case <-s.exited:
		return false
	default:
		return true
	}
}

// end asks the worker to leave by closing its input, and kills ssh if it does not.
func (s *session) end() {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	s.finish(ctx)
}

// finish closes the worker's input, and lets it complete what it is doing until the context ends.
func (s *session) finish(ctx context.Context) {
	defer s.kill()
	defer context.AfterFunc(ctx, s.kill)()
	_ = s.conn.CloseWrite()
	_, _ = io.Copy(io.Discard, s.conn) // It ends when ssh does.
	<-s.exited
	_ = s.conn.Close()
}

func socketPair() (*net.UnixConn, *os.File, error) {
	// macOS cannot set close-on-exec as it makes the pair, so no other goroutine may fork in between.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	near, far := os.NewFile(uintptr(fds[0]), "near"), os.NewFile(uintptr(fds[1]), "far")
	defer func() { _ = near.Close() }()
	conn, err := net.FileConn(near)
	if err != nil {
		return nil, nil, errors.Join(err, far.Close())
	}
	return conn.(*net.UnixConn), far, nil
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const limit = 2048
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-limit):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.text))
}
