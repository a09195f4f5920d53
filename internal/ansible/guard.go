package ansible

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// GuardName is the argv[0] under which the provider's own program runs as a guard.
const GuardName = "ansible-guard"

// stopGrace is how long Ansible has to stop by itself.
const stopGrace = 2 * time.Second

// Guard runs args[1:], and ends it with all that it started when a byte arrives on standard input.
// When standard input closes instead, the provider has died, and Guard also discards the workspace args[0].
// It is a process of its own because a killed provider cleans up nothing, and because Ansible's workers
// leave its process group. It returns the exit status.
func Guard(args []string) int {
	runtime.LockOSThread() // The child's life is tied to the thread that starts it.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)

	child := exec.Command(args[1], args[2:]...)
	child.Stdout, child.Stderr, child.ExtraFiles = os.Stdout, os.Stderr, []*os.File{os.NewFile(3, "events")}
	child.SysProcAttr = adoptOrphans()
	if err := child.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "ERROR!", err)
		return 127
	}
	exited, stop, orphaned := make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		_ = child.Wait() // ProcessState has the outcome.
		close(exited)
	}()
	go func() {
		if n, _ := os.Stdin.Read(make([]byte, 1)); n == 0 {
			close(orphaned)
			close(stop)
			return
		}
		close(stop)
		_, _ = io.Copy(io.Discard, os.Stdin) // However it ends, the provider is gone.
		close(orphaned)
	}()

	select {
	case <-exited:
	case <-stop:
	case <-signals:
	}
	status := finish(child, exited)
	select {
	case <-orphaned:
	case <-time.After(orphanGrace(status)):
		return status
	}
	_ = discard(args[0]) // Nobody is left to tell.
	return status
}

// orphanGrace covers a race: Ansible can die of the provider's closed pipes before the guard sees its own close.
func orphanGrace(status int) time.Duration {
	if status == 0 {
		return 0
	}
	return 20 * time.Millisecond
}

// finish stops the child if it is still running, and returns its exit status as a shell would give it.
func finish(child *exec.Cmd, exited <-chan struct{}) int {
	self := int32(os.Getpid())
	var started []int32
	select {
	case <-exited:
		// What a playbook that ran to its end left running, it meant to.
		if child.ProcessState.Exited() {
			return child.ProcessState.ExitCode()
		}
	default:
		started = readProcesses().family(self)   // Without a subreaper, they are about to lose their parent.
		_ = child.Process.Signal(syscall.SIGINT) // It may have just ended.
		select {
		case <-exited:
		case <-time.After(stopGrace):
		}
	}
	_ = syscall.Kill(-child.Process.Pid, syscall.SIGKILL) // The group may be empty.
	killAll(func(table processTable) []int32 { return table.family(append(started, self)...) })
	<-exited
	if status := child.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return child.ProcessState.ExitCode()
}
