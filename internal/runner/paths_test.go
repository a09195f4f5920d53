package runner

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDefaultWorkingDir_skipsADirectoryThatAnybodyCanWriteTo(t *testing.T) {
	parent := t.TempDir()
	playbooks := filepath.Join(parent, "playbooks")
	if err := os.WriteFile(filepath.Join(parent, "ansible.cfg"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if got := defaultWorkingDir(playbooks, "/nowhere"); got != parent {
		t.Errorf("got %s", got)
	}
	if err := os.Chmod(parent, 0o777|os.ModeSticky); err != nil ||
		defaultWorkingDir(playbooks, "/nowhere") != playbooks {
		t.Errorf("a shared directory's configuration was chosen: %v", err)
	}
}
