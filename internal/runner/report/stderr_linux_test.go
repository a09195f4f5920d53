package report

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// processWith starts a process that only holds two streams, and returns its ID.
func processWith(t *testing.T, stdout, stderr *os.File) int {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sleep", "600")
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	return cmd.Process.Pid
}

func newPipe(t *testing.T) (reader, writer *os.File) {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

func TestStderrOf_writesToAPipeAndSparesJSON(t *testing.T) {
	reader, stderr := newPipe(t)
	_, stdout := newPipe(t)
	stderrOf(processWith(t, stdout, stderr), true)("apart")
	shared := processWith(t, stderr, stderr)
	stderrOf(shared, false)("shared")
	if stderrOf(shared, true) != nil {
		t.Error("it would write into the JSON on standard output")
	}
	got := make([]byte, len("apart\nshared\n"))
	if _, err := io.ReadFull(reader, got); err != nil || string(got) != "apart\nshared\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestStderrOf_dropsLinesThatNobodyReads(t *testing.T) {
	reader, stderr := newPipe(t)
	write, line := stderrOf(processWith(t, stderr, stderr), false), strings.Repeat("x", 99)
	for range 20000 { // More than any pipe holds.
		write(line)
	}
	held := make([]byte, 2000000)
	size, err := reader.Read(held)
	if err != nil || size == 0 || size%100 != 0 {
		t.Errorf("the pipe holds %d bytes, want whole lines: %v", size, err)
	}
	_ = reader.Close()
	write("after the reader has gone")
}

func TestStderrOf_writesToAFileOnlyIfItsOwnerAppends(t *testing.T) {
	for flag, want := range map[int]string{os.O_TRUNC: "first\nlast\n", os.O_APPEND: "first\nprogress\nlast\n"} {
		file, err := os.OpenFile(filepath.Join(t.TempDir(), "log"), os.O_WRONLY|os.O_CREATE|flag, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = file.WriteString("first\n")
		if write := stderrOf(processWith(t, file, file), false); write != nil {
			write("progress")
		}
		_, _ = file.WriteString("last\n")
		if got, _ := os.ReadFile(file.Name()); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestStderrOf_givesUpOnASocket(t *testing.T) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	socket := os.NewFile(uintptr(pair[0]), "socket")
	if stderrOf(processWith(t, socket, socket), false) != nil {
		t.Error("it opened a socket")
	}
}
