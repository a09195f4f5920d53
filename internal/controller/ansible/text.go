package ansible

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const maxLineBytes = 64 << 10

// lines returns a reader that passes on each line, cutting long ones.
func lines(take func(line string)) func(io.Reader) {
	return func(r io.Reader) {
		buffered := bufio.NewReaderSize(r, maxLineBytes)
		for {
			part, more, err := buffered.ReadLine()
			if err != nil {
				return
			}
			line := string(part)
			if more {
				line += job.CutMark
			}
			for more && err == nil {
				_, more, err = buffered.ReadLine()
			}
			take(line)
		}
	}
}

// LastError picks the error out of an ansible-* program's standard error, which is the only place where
// it reports what goes wrong outside a task.
func LastError(stderr []string) string {
	isError := func(line string) bool {
		return strings.HasPrefix(line, "ERROR") || strings.HasPrefix(line, "[ERROR]") ||
			strings.Contains(line, ": error: ")
	}
	start := slices.IndexFunc(stderr, isError)
	if start < 0 {
		// A crash ends with its cause.
		for _, line := range slices.Backward(stderr) {
			if strings.TrimSpace(line) != "" {
				return line
			}
		}
		return ""
	}
	// Why an inventory did not parse, or a role did not install, is in the warnings before the error.
	if text := stderr[start]; strings.Contains(text, "failed to parse") || strings.Contains(text, "--ignore-errors") {
		start = max(0, slices.IndexFunc(stderr, func(line string) bool { return strings.HasPrefix(line, "[WARNING]") }))
	}
	var kept []string
	for _, line := range stderr[start:] {
		if strings.HasPrefix(line, "Traceback (") || strings.HasPrefix(line, "usage: ") ||
			strings.Contains(line, "full traceback") {
			break
		}
		for _, label := range []string{"ERROR! ", "ERROR: ", "[ERROR]: ", "[WARNING]: "} {
			line = strings.TrimPrefix(line, label)
		}
		if strings.TrimSpace(line) != "" {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}
