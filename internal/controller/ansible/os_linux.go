package ansible

import "syscall"

const utf8Locale = "C.UTF-8"

// childAttributes also ends a program whose controller is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
