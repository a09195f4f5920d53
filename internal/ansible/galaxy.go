package ansible

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Requirements returns a folder in cacheDir that holds the roles and collections which a requirements file lists.
// It installs them unless an earlier run, or one that is running now, has.
func (p Programs) Requirements(ctx context.Context, file, cacheDir string, take func(job.Event)) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	// A relative source in the file starts at the working folder, so equal files can differ in meaning.
	origin, err := filepath.Rel(cacheDir, p.Dir)
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %s", origin, content))
	dir := filepath.Join(cacheDir, fmt.Sprintf("%x", key[:10]))
	installed := func() bool {
		_, err := os.Stat(dir)
		return err == nil
	}
	if installed() {
		return dir, nil
	}

	if err := os.MkdirAll(cacheDir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", errors.Join(context.Cause(ctx), err)
	}
	defer lock.Close()
	if installed() {
		return dir, nil
	}

	// The folder gets its name only when it is complete.
	partial := dir + ".partial"
	defer os.RemoveAll(partial)
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return "", err
	}
	take(job.Event{Kind: job.Note, Message: "installing the roles and collections of " + filepath.Base(file)})
	text := func(line string) { take(job.Event{Kind: job.Text, Message: line}) }
	err = p.run(ctx, "ansible-galaxy", []string{"install", "--role-file=" + file}, job.Env{
		"ANSIBLE_ROLES_PATH":       filepath.Join(partial, "roles"),
		"ANSIBLE_COLLECTIONS_PATH": filepath.Join(partial, "collections"),
	}, streams{stdout: lines(text), stderr: text})
	if err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}
