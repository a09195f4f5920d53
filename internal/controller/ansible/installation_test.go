//go:build linux

package ansible

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Only Linux takes a script as the interpreter of another.
func TestCheck_startsAProgramOnceForEachPlaceWhereItMayDiffer(t *testing.T) {
	for interpreter, want := range map[string]int{
		"bin/python3.12": 1, "bin/python -E": 1, "bin/env python3": 2, "bin/bash": 2, "shims/python3": 2,
	} {
		dir, cache := t.TempDir(), t.TempDir()
		write := func(name, text string) {
			path := filepath.Join(dir, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		write(strings.Fields(interpreter)[0], "#!/bin/sh\necho >>"+dir+
			"/starts\necho 'ansible-playbook [core 2.19.0]'\n")
		write("ansible-playbook", "#!"+filepath.Join(dir, interpreter)+"\n")
		for _, place := range []string{dir, cache, dir} {
			if err := (Installation{BinDir: dir}).Check(t.Context(), place, nil, cache); err != nil {
				t.Fatal(err)
			}
		}
		if starts, _ := os.ReadFile(filepath.Join(dir, "starts")); len(starts) != want {
			t.Errorf("%s: %d starts, want %d", interpreter, len(starts), want)
		}
	}
}
