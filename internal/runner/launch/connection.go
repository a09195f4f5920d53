package launch

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

//go:embed receive_program.sh
var receiveProgram string

const (
	// mark tells the script's lines from what an image's entrypoint prints.
	mark = "terraform-ansible:"
	// startLimit is how long a container that runs has to take the controller's program.
	startLimit = 5 * time.Minute
	// createGrace is how long an engine has to create a container that is no longer wanted, which then ends by itself.
	createGrace = 2 * time.Second
	// commandLimit is how long an engine's or kubectl's other commands may take.
	commandLimit = time.Minute
)

// connection is a program whose standard input and output are those of receive_program.sh, in a container.
type connection struct {
	*bufio.Reader
	io.Writer
	cmd   *exec.Cmd
	close func() error
	// firstLineLimit bounds the wait for the script's first line. It is zero if that includes pulling the image.
	firstLineLimit time.Duration
}

// connect starts the program. Once that has exited, remove removes the container, and may add to the program's error.
func connect(path string, args []string, remove func(failure error) error) (*connection, error) {
	cmd := exec.Command(path, args...)
	cmd.Env = Inherited().List()
	stream, err := startProcess(cmd, func(bool) {})
	if err != nil {
		return nil, remove(err)
	}
	return &connection{
		Reader: bufio.NewReader(stream), Writer: stream, cmd: cmd,
		close: sync.OnceValue(func() error { return remove(stream.Close()) }),
	}, nil
}

// Close ends the container, and waits for that.
func (c *connection) Close() error { return c.close() }

// errNoAccount is for a user that /etc/passwd lacks, and that a read-only root keeps from being added. ssh refuses one.
var errNoAccount = errors.New("its user has no account")

// closedError names a directory of the image's that keeps its user from writing to a mount.
type closedError struct{ dir string }

func (e closedError) Error() string {
	return fmt.Sprintf("its user cannot write in %s, where the run's files belong; "+
		"choose another user in controller.args or controller.pod, or move the project", e.dir)
}

// startController answers receive_program.sh. If it fails, it closes the connection.
func (c *connection) startController(ctx context.Context, needsAccount bool) error {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	keep := context.AfterFunc(ctx, func() {
		// An engine that pulls an image does not read its input. One that is ended as it creates a container leaves it.
		terminate := time.AfterFunc(createGrace, func() { _ = c.cmd.Process.Signal(syscall.SIGTERM) })
		defer terminate.Stop()
		_ = c.Close() // It returns the same below.
	})
	limit := time.AfterFunc(startLimit, func() { abandon(errors.New("its stream fell silent")) })
	defer limit.Stop()
	limit.Stop()
	if c.firstLineLimit > 0 {
		limit.Reset(c.firstLineLimit)
	}

	err := c.sendProgram(needsAccount, func() { limit.Reset(startLimit) })
	if !keep() {
		_ = c.Close() // It was ended by us.
		return context.Cause(ctx)
	}
	if err == nil {
		return nil
	}
	closeErr := c.Close()
	if _, broken := errors.AsType[brokenError](err); broken && closeErr != nil {
		return errors.Join(closeErr, err)
	}
	return err
}

// brokenError is a stream that ended early, with what else it carried. The engine's own error says more.
type brokenError struct{ printed string }

func (e brokenError) Error() string {
	return strings.TrimSpace(e.printed +
		"\nIf the image started, check that its entrypoint runs the command that it is given, /bin/sh.")
}

func (c *connection) sendProgram(needsAccount bool, answered func()) error {
	line, err := c.readLine()
	if err != nil {
		return err
	}
	answered()
	if dir, closed := strings.CutPrefix(line, "closed "); closed {
		return closedError{dir}
	}
	machine, account, _ := strings.Cut(strings.TrimPrefix(line, "ready "), " ")
	if account == "" && needsAccount {
		return errNoAccount
	}
	files, err := programFor(machine)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := file.send(c); err != nil {
			return errors.Join(brokenError{}, err)
		}
		if _, err := c.readLine(); err != nil {
			return err
		}
	}
	_, _ = io.WriteString(c, "start\n") // A broken stream shows below.
	_, err = c.readLine()
	return err
}

// readLine returns the script's next line.
func (c *connection) readLine() (string, error) {
	var printed []byte
	for {
		line, err := c.ReadString('\n')
		if _, text, marked := strings.Cut(line, mark+" "); marked && err == nil {
			return strings.TrimSuffix(text, "\n"), nil
		}
		printed = append(printed[max(0, len(printed)-2000):], line...)
		if err != nil {
			return "", brokenError{string(printed)}
		}
	}
}

// output runs a short command of an engine's. Its error is what the command printed.
func output(ctx context.Context, input []byte, path string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandLimit,
		fmt.Errorf("%s did not answer within %v", path, commandLimit))
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = Inherited().List()
	cmd.Stdin = bytes.NewReader(input)
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C must not end the removal of a container.
	out, err := cmd.Output()
	if exit, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if exited && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	return out, err
}

func newName() string { return "ansible-" + strings.ToLower(rand.Text()[:12]) }
