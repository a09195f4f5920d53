package report

import (
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// The values of the provider's argument progress.
const (
	ProgressAuto   = "auto"
	ProgressStderr = "stderr"
	ProgressOff    = "off"
)

// ProgressOutput returns the function that shows a progress line, or nil if there is nowhere to show one.
// Terraform gives a resource no way to say anything before it is done, so the lines go around it.
// json says that Terraform's standard output is for a program to read.
func ProgressOutput(setting string, json bool) func(line string) {
	switch {
	case setting == ProgressOff:
		return nil
	case setting == ProgressStderr:
		return stderrOf(os.Getppid(), json)
	case terminal() != nil:
		return writeToTerminal
	case inCI() && !json:
		return stderrOf(os.Getppid(), json)
	}
	return nil
}

func inCI() bool {
	return !slices.Contains([]string{"", "0", "false"}, strings.ToLower(os.Getenv("CI")))
}

var terminal = sync.OnceValue(func() *os.File {
	tty, _ := os.OpenFile("/dev/tty", os.O_WRONLY, 0) // There is none in CI.
	return tty
})

// writeToTerminal writes a line to the terminal that Terraform runs in, while Terraform is in the foreground.
func writeToTerminal(line string) {
	foreground, err := unix.IoctlGetInt(int(terminal().Fd()), unix.TIOCGPGRP)
	if err == nil && foreground == unix.Getpgrp() {
		_, _ = terminal().WriteString(line + "\n") // The log has the same and more.
	}
}
