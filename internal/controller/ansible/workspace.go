package ansible

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
)

const workspacePrefix = "tf-ansible-"

// plainPath is what needs no quoting for ssh, and leaves room for a socket's name within macOS's 104 bytes.
// The longest is that of the agent which Ansible can start: tf-ansible-*/tmp/ansible-local-*/agent.sock takes 68.
var plainPath = regexp.MustCompile(`^/[\w./+-]{1,34}$`)

// Workspace is one attempt's private directory, for its generated files and its sockets.
type Workspace struct {
	Dir  string
	lock *flock.Flock
	err  error
}

// NewWorkspace makes the directory.
func NewWorkspace() (*Workspace, error) {
	dir, err := os.MkdirTemp(tempRoot(), workspacePrefix)
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary directory; set TMPDIR to one that can be written: %w", err)
	}
	w := &Workspace{Dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if err := w.lock.Lock(); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// tempRoot is free of links, so that Ansible and the observer have one name for a file in a workspace.
func tempRoot() string {
	if dir := paths.Temporary(); plainPath.MatchString(dir) {
		return dir
	}
	return paths.Resolve("/tmp")
}

// Path returns the place of a file in the workspace.
func (w *Workspace) Path(name string) string { return filepath.Join(w.Dir, name) }

// Write saves a file that only this user can read, and returns its path. Err reports a failure.
func (w *Workspace) Write(name string, content []byte) string {
	path := w.Path(name)
	if w.err == nil {
		w.err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
	}
	return path
}

// Render is Write for content that may fail to render.
func (w *Workspace) Render(name string, render func() ([]byte, error)) string {
	content, err := render()
	w.err = errors.Join(w.err, err)
	return w.Write(name, content)
}

// Err returns the first failure to write a file.
func (w *Workspace) Err() error {
	if w.err != nil {
		return fmt.Errorf("cannot write the run's temporary files: %w", w.err)
	}
	return nil
}

// Close ends the run's ssh connections and removes the directory.
func (w *Workspace) Close() error {
	return errors.Join(discard(w.Dir), w.lock.Close())
}

func discard(dir string) error {
	killAll(func(table processTable) []int32 { return table.connections(dir) })
	return os.RemoveAll(dir)
}

// Sweep removes the workspaces of this user's controllers that were killed, and ends what they had started.
func Sweep() {
	dirs, _ := filepath.Glob(filepath.Join(tempRoot(), workspacePrefix+"[0-9]*")) // The pattern is sound.
	for _, dir := range dirs {
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
			continue
		}
		// Its owner locks a workspace before putting anything else in it.
		if entries, _ := os.ReadDir(dir); len(entries) < 2 && time.Since(info.ModTime()) < time.Minute {
			continue
		}
		lock := flock.New(filepath.Join(dir, "lock"))
		if free, _ := lock.TryLock(); free {
			killAll(func(table processTable) []int32 { return table.startedIn(dir) })
			_ = errors.Join(discard(dir), lock.Close()) // The next start tries again.
		}
	}
}
