package sshaccess

import (
	"errors"
	"os"
	"path/filepath"
)

// The controller's own program also serves, through links of these names, as ssh's askpass and as the ssh that
// rsync starts. Links work where the temporary directory forbids running programs.
const (
	askpassName = "ansible-askpass"
	shimName    = "ssh"
)

// Helper returns what this program does when it is started under a name, or nil if the name is not one of ours.
func Helper(name string) func(args []string) error {
	return map[string]func([]string) error{askpassName: runAskpass, shimName: runShim}[name]
}

// ShimDir is the directory to put first on PATH for a task that starts its own ssh.
func (a *Access) ShimDir() string { return filepath.Join(a.Dir, "bin") }

func (a *Access) linkHelpers() (err error) {
	program := a.Program
	if program == "" {
		if program, err = os.Executable(); err != nil {
			return err
		}
	}
	return errors.Join(
		os.Mkdir(a.ShimDir(), 0o700),
		os.Symlink(program, filepath.Join(a.ShimDir(), askpassName)),
		os.Symlink(program, filepath.Join(a.ShimDir(), shimName)),
	)
}
