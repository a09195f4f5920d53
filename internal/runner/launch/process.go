package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// exitGrace is how long a controller has to clean up once its stream is closed.
const exitGrace = 15 * time.Second

// processStream is a process whose standard input and output are a controller's stream.
type processStream struct {
	io.Reader
	io.Writer
	close func() error
}

func (p processStream) Close() error { return p.close() }

// startProcess starts a controller, or a program that is connected to one. ended is called once it has exited.
func startProcess(cmd *exec.Cmd, ended func(failed bool)) (io.ReadWriteCloser, error) {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// Not StdoutPipe, which Wait would close before the last events are read.
	stdout, farEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer farEnd.Close()
	var stderr bytes.Buffer
	cmd.Stdout = farEnd
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	// With no terminal, nothing can prompt, and Ctrl-C reaches Ansible only through the provider.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	return processStream{stdout, stdin, sync.OnceValue(func() error {
		_ = errors.Join(stdin.Close(), stdout.Close()) // Closing a pipe loses nothing.
		kill := time.AfterFunc(exitGrace, func() { _ = cmd.Process.Kill() })
		defer kill.Stop()
		err := cmd.Wait()
		ended(err != nil)
		if err == nil {
			return nil
		}
		return fmt.Errorf("%s", strings.TrimSpace(fmt.Sprintf("%v\n%s", err, &stderr)))
	})}, nil
}
