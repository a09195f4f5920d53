package ansible

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const (
	// stopGrace is how long Ansible has to stop by itself.
	stopGrace   = 2 * time.Second
	stderrLines = 200
)

// Programs runs the ansible-* programs of one attempt. It is for a controller: stopping a program kills every
// descendant of this process.
type Programs struct {
	Installation
	Workspace *Workspace
	// Dir is the working directory.
	Dir    string
	Places paths.Places
	// CacheDir keeps what the plugins have prepared.
	CacheDir string
	// Env is the user's environment, to which ours is added.
	Env job.Env
}

// ExitError is a program's failure.
type ExitError struct {
	Program string
	Status  syscall.WaitStatus
	// Stderr holds the last lines of its standard error.
	Stderr []string
}

// Signaled tells whether a signal ended the program. A wrapper in shell reports that as 128 and the signal's number.
func (e *ExitError) Signaled() bool { return e.signal() != 0 }

func (e *ExitError) signal() syscall.Signal {
	if e.Status.Signaled() {
		return e.Status.Signal()
	}
	if code := e.Status.ExitStatus(); code > 128 && code < 160 {
		return syscall.Signal(code - 128)
	}
	return 0
}

// HostsFailed tells whether the exit status is one that ansible-playbook gives for failed or unreachable hosts.
// A playbook that does not parse gives one of them too, but then there is no recap.
func (e *ExitError) HostsFailed() bool {
	return e.Status.ExitStatus() == 2 || e.Status.ExitStatus() == 4
}

func (e *ExitError) Error() string {
	if e.Signaled() {
		return fmt.Sprintf("%s was ended by a signal (%v); if nobody sent it, this machine may have run out of memory",
			e.Program, e.signal())
	}
	if message := LastError(e.Stderr); message != "" {
		return message
	}
	return fmt.Sprintf("%s ended with exit status %d, and printed no error", e.Program, e.Status.ExitStatus())
}

// Output runs a program and returns its standard output.
func (p Programs) Output(ctx context.Context, program string, args ...string) (string, error) {
	var out strings.Builder
	collect := func(r io.Reader) { _, _ = io.Copy(&out, r) } // Output that is cut short shows in the exit status.
	err := p.run(ctx, program, args, nil, streams{stdout: collect})
	return out.String(), err
}

// streams consume what a program writes. Each may be nil.
type streams struct {
	stdout, events func(io.Reader)
	stderr         func(line string)
}

// run runs a program until it ends or the context does.
func (p Programs) run(ctx context.Context, program string, args []string, env job.Env, out streams) error {
	path, err := p.Find(program)
	if err != nil {
		return err
	}
	cmd := exec.Command(path, args...)
	cmd.Dir = p.Dir
	cmd.Env = p.Env.With(p.owned(), env).List()
	cmd.SysProcAttr = childAttributes()

	failure := &ExitError{Program: program}
	var output pipes
	cmd.Stdout = output.open(out.stdout)
	cmd.ExtraFiles = []*os.File{output.open(out.events)}
	cmd.Stderr = output.open(lines(func(line string) {
		failure.Stderr = append(failure.Stderr[max(0, len(failure.Stderr)-stderrLines):], line)
		if out.stderr != nil {
			out.stderr(line)
		}
	}))
	defer output.drain()
	if output.err != nil {
		return output.err
	}
	if err := cmd.Start(); err != nil {
		return err
	}

	stopped := supervise(ctx, cmd)
	failure.Status = cmd.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case stopped:
		return context.Cause(ctx)
	case !cmd.ProcessState.Success():
		return failure
	}
	return nil
}

// supervise waits for a program, and tells whether it had to stop it because the context ended.
// Unless the program exits by itself, all that it started is killed. Killing its process group would not be enough,
// since Ansible's workers leave it.
func supervise(ctx context.Context, cmd *exec.Cmd) (stopped bool) {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome.
		close(exited)
	}()
	self := int32(os.Getpid())
	var started []int32
	select {
	case <-exited:
		if cmd.ProcessState.Exited() {
			return false // A daemon that a local task started is meant to stay.
		}
	case <-ctx.Done():
		stopped = true
		started = readProcesses().family(self) // On macOS, they are no longer our descendants once Ansible has ended.
		_ = cmd.Process.Signal(syscall.SIGINT) // It may have just ended.
		select {
		case <-exited:
		case <-time.After(stopGrace):
		}
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // The group may be empty.
	killAll(func(table processTable) []int32 { return table.family(append(started, self)...) })
	<-exited
	return stopped
}
