package report

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// stderrOf returns a function that writes a line to another process's standard error, or nil if that is not safe.
// A provider's own standard error goes to Terraform's debug log, so this opens Terraform's anew, which only Linux
// allows. With keepStdoutClean, a standard error that is also the standard output is left alone.
func stderrOf(pid int, keepStdoutClean bool) func(line string) {
	path := fmt.Sprintf("/proc/%d/fd/2", pid)
	stderr, err := os.Stat(path)
	if err != nil {
		return nil
	}
	// In a file, the process writes at a position of its own, over our lines, unless it appends too.
	if stderr.Mode().IsRegular() && !appendsToStderr(pid) {
		return nil
	}
	stdout, err := os.Stat(fmt.Sprintf("/proc/%d/fd/1", pid))
	if keepStdoutClean && (err != nil || os.SameFile(stdout, stderr)) {
		return nil
	}
	// Not an os.File, which would wait for a full pipe: a reader that stalls must not stall the run.
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_APPEND|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // It is a socket, or another user's.
	}
	return func(line string) {
		_, _ = unix.Write(fd, []byte(line+"\n")) // The log has the same and more.
	}
}

func appendsToStderr(pid int) bool {
	var position, flags int
	info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/2", pid)) // Scanning nothing fails below.
	_, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags)
	return err == nil && flags&unix.O_APPEND != 0
}
