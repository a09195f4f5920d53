package ansible

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Session runs the ansible-* programs of one run.
type Session struct {
	Installation
	Workspace *Workspace
	// Dir is the working folder.
	Dir string
	// Env is the user's environment, to which ours is added.
	Env Env
}

// ExitError is a program's failure.
type ExitError struct {
	Program string
	Status  int
	// Stderr holds the last lines of its standard error.
	Stderr []string
}

func (e *ExitError) Error() string {
	if e.Status > 128 && e.Status < 160 {
		return fmt.Sprintf("%s was ended by a signal (%v); if nobody sent it, this machine may have run out of memory", e.Program, syscall.Signal(e.Status-128))
	}
	if message := LastError(e.Stderr); message != "" {
		return message
	}
	return fmt.Sprintf("%s ended with exit status %d, and printed no error", e.Program, e.Status)
}

// Output runs a program and returns its standard output.
func (s Session) Output(ctx context.Context, program string, args ...string) (string, error) {
	var out strings.Builder
	err := s.run(ctx, program, args, nil, streams{stdout: func(r io.Reader) { _, _ = io.Copy(&out, r) }}) // A cut shows in the status.
	return out.String(), err
}

// streams consume what a program writes. Each may be nil.
type streams struct {
	stdout, events func(io.Reader)
	stderr         func(line string)
}

// run runs a program under a Guard, until it ends or the context does.
func (s Session) run(ctx context.Context, program string, args []string, env Env, out streams) error {
	path, err := s.Find(program)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Args = append([]string{GuardName, s.Workspace.Dir, path}, args...)
	cmd.Dir, cmd.Env = s.Dir, s.Env.With(owned(s.Workspace), env).List()
	// With no terminal, nothing can prompt, and Ctrl-C reaches Ansible only through us.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	leash, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	cmd.Cancel = func() error {
		_, err := leash.Write([]byte{0})
		return err
	}
	cmd.WaitDelay = 4 * stopGrace

	failure := &ExitError{Program: program}
	var p pipes
	cmd.Stdout = p.open(out.stdout)
	cmd.ExtraFiles = []*os.File{p.open(out.events)}
	cmd.Stderr = p.open(lines(func(line string) {
		failure.Stderr = append(failure.Stderr[max(0, len(failure.Stderr)-stderrLines):], line)
		if out.stderr != nil {
			out.stderr(line)
		}
	}))
	if err = p.err; err == nil {
		err = cmd.Run()
	}
	p.drain()

	var exit *exec.ExitError
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &exit):
		failure.Status = exit.ExitCode()
		return failure
	}
	return err
}

const stderrLines = 200

// pipes carry a program's output to readers. Each end is blocking for the program, as Ansible demands.
type pipes struct {
	readEnds, writeEnds []*os.File
	readers             sync.WaitGroup
	ended               atomic.Bool
	err                 error
}

func (p *pipes) open(read func(io.Reader)) *os.File {
	r, w, err := os.Pipe()
	if err != nil {
		p.err = err
		return nil
	}
	p.readEnds, p.writeEnds = append(p.readEnds, r), append(p.writeEnds, w)
	p.readers.Go(func() {
		source := lingering{r, &p.ended}
		if read != nil {
			read(source)
		}
		_, _ = io.Copy(io.Discard, source) // The program must never block on a pipe.
		_ = r.Close()
	})
	return w
}

// drain waits for the readers to take all that the program wrote.
func (p *pipes) drain() {
	p.ended.Store(true)
	for i, w := range p.writeEnds {
		_ = errors.Join(w.Close(), p.readEnds[i].SetReadDeadline(time.Now().Add(lingerTime))) // The reader may be done.
	}
	p.readers.Wait()
}

const lingerTime = 500 * time.Millisecond

// lingering reads a pipe that a daemon, started by a local task, may hold open after the program has ended.
type lingering struct {
	pipe  *os.File
	ended *atomic.Bool
}

func (l lingering) Read(b []byte) (int, error) {
	if l.ended.Load() {
		_ = l.pipe.SetReadDeadline(time.Now().Add(lingerTime)) // Every pipe supports it.
	}
	return l.pipe.Read(b)
}
