package controller

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// adoptOrphans runs work, and meanwhile keeps every descendant of this process under it, so that all can be killed.
//
// It must be called on the process's first thread. Orphans become children of that thread, and the programs that work
// starts are children of others, so waiting for this thread's children takes no exit status away from os/exec.
func adoptOrphans(work func() error) error {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // Without it, we do as well as on macOS.
	childEnded := make(chan os.Signal, 1)
	signal.Notify(childEnded, unix.SIGCHLD)
	done := make(chan error)
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			return err
		case <-childEnded:
		}
		for {
			if pid, _ := unix.Wait4(-1, nil, unix.WNOHANG|unix.WNOTHREAD, nil); pid <= 0 {
				break
			}
		}
	}
}
