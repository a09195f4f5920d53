package report

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

var terminal = sync.OnceValue(func() *os.File {
	tty, _ := os.OpenFile("/dev/tty", os.O_WRONLY, 0) // There is none in CI.
	return tty
})

// Terminal writes a line to the terminal that Terraform runs in, if it is in the foreground of one.
// Terraform gives a resource no other way to say anything before it is done.
func Terminal(line string) {
	if tty := terminal(); tty != nil {
		if foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP); err == nil && foreground == unix.Getpgrp() {
			_, _ = tty.WriteString(line + "\n") // The log has the same and more.
		}
	}
}
