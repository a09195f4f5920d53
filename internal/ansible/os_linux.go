package ansible

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const utf8Locale = "C.UTF-8"

// adoptOrphans keeps every descendant of this process under it, and returns the attributes for its child.
func adoptOrphans() *syscall.SysProcAttr {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // Without it, we do as well as on macOS.
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
