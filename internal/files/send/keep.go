package send

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
)

const (
	// incomingPrefix starts the name of a file that is not complete yet.
	incomingPrefix = ".ansible-incoming-"
	// maxListed is the most files that a message names.
	maxListed = 10
)

// replacing makes the comparison of a file and its replacement one step, among the runs and slices of this provider.
var replacing sync.Mutex

// keeper puts one controller's changes in place.
type keeper struct {
	*Selection
	// staging becomes galaxyEntry once it is complete. installed says that the controller made that directory anew.
	staging   string
	installed bool
	errs      []error
}

// Keep reads what SendChanges wrote, and makes those changes here. It fails for each one that it cannot make.
func (s *Selection) Keep(r io.Reader) error {
	k := keeper{Selection: s, staging: s.galaxyEntry + ".incoming-" + rand.Text()}
	err := readEntries(r, func(e entry, content io.Reader) error {
		if err := k.keep(e, content); err != nil {
			k.errs = append(k.errs, fmt.Errorf("the run changed %s, and that could not be kept: %w",
				s.places.Shown(e.Path), err))
		}
		return nil
	})
	if s.galaxyEntry != "" {
		if err == nil && len(k.errs) == 0 && k.installed {
			err = k.replaceRequirements()
		}
		err = errors.Join(err, os.RemoveAll(k.staging))
	}
	return errors.Join(append(k.errs[:min(len(k.errs), maxListed)], err)...)
}

func (k *keeper) keep(e entry, content io.Reader) error {
	if !filepath.IsAbs(e.Path) || e.Path != filepath.Clean(e.Path) {
		return errors.New("the controller gave a path that is not plain")
	}
	if k.inGalaxyCache(e.Path) {
		return k.keepRequirement(e, content)
	}
	// The rules are for where the change would really be made.
	path := paths.ResolveDir(e.Path)
	isOnlyOnTheWay := e.Mode.IsDir() && k.keptIn(path) == "" && path == e.Path
	if k.isScratch(e.Path) || isOnlyOnTheWay {
		return nil
	}
	if err := k.whyNotKept(path); err != nil {
		return err
	}
	if e.Mode&fs.ModeSymlink != 0 && k.keptIn(paths.Resolve(paths.From(filepath.Dir(path), e.Target))) == "" {
		return errors.New("it is a link that leads out of the directories that were sent")
	}
	// Whatever changes meanwhile, no operation on this root leaves it.
	top := k.keptIn(path)
	if top == path || isFile(top) || !paths.Exists(top) {
		top = filepath.Dir(top)
	}
	root, err := openRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	target := place{root, path}
	switch {
	case e.Removed:
		return k.remove(target)
	case !e.Mode.IsDir():
		return k.replace(target, e, content)
	case k.sent[path] == nil:
		return e.create(target, nil)
	}
	return errors.Join(e.create(target, nil), root.Chmod(target.name(), e.Mode.Perm()|0o700))
}

// keepRequirement takes a file that ansible-galaxy installed. What it leaves beside the job's directory is of no use.
func (k *keeper) keepRequirement(e entry, content io.Reader) error {
	k.installed = k.installed || e.Path == k.galaxyEntry && !e.Removed
	if !k.installed || !paths.Within(e.Path, k.galaxyEntry) || e.Removed {
		return nil
	}
	root, err := openRoot(k.staging)
	if err != nil {
		return err
	}
	defer root.Close()
	return e.create(place{root, k.staging + e.Path[len(k.galaxyEntry):]}, content)
}

// replaceRequirements puts a new installation in the cache, unless another run has meanwhile.
func (k *keeper) replaceRequirements() error {
	replacing.Lock()
	defer replacing.Unlock()
	if now, err := os.Lstat(k.galaxyEntry); err == nil && !unchanged(k.sent[k.galaxyEntry], now) {
		return nil
	}
	if err := os.RemoveAll(k.galaxyEntry); err != nil {
		return err
	}
	return os.Rename(k.staging, k.galaxyEntry)
}

// remove leaves what has changed here since it was sent, and a directory that holds something which was not sent.
func (k *keeper) remove(target place) error {
	replacing.Lock()
	defer replacing.Unlock()
	now, err := target.root.Lstat(target.name())
	if err != nil || !unchanged(k.sent[target.path], now) {
		return nil
	}
	if err := target.root.Remove(target.name()); !now.IsDir() {
		return err
	}
	return nil
}

// replace puts a file or a link in place in one step, unless that would lose something that the run never saw.
func (k *keeper) replace(target place, e entry, content io.Reader) error {
	root, path := target.root, target.path
	if err := root.MkdirAll(filepath.Dir(target.name()), 0o755); err != nil {
		return err
	}
	if path == k.logPath && e.Mode.IsRegular() { // It was not sent, so this is only the new part.
		log, err := root.OpenFile(target.name(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, e.Mode.Perm())
		if err != nil {
			return err
		}
		_, err = io.Copy(log, content)
		return errors.Join(err, log.Close())
	}
	incoming := place{root, filepath.Join(filepath.Dir(path), incomingPrefix+rand.Text())}
	defer func() { _ = root.Remove(incoming.name()) }() // It is gone if it was put in place.
	if err := e.create(incoming, content); err != nil {
		return err
	}
	replacing.Lock()
	defer replacing.Unlock()
	now, err := root.Lstat(target.name())
	if err != nil || unchanged(k.sent[path], now) || k.inFactCache(path) || same(path, incoming.path) {
		return root.Rename(incoming.name(), target.name())
	}
	return errors.New("something else changed it meanwhile, such as another run or slice; " +
		"give each its own file, or order the runs with depends_on")
}

// same tells whether two files have the same content, or two links the same target.
func same(a, b string) bool {
	digest := func(path string) []byte {
		if target, err := os.Readlink(path); err == nil {
			return []byte(target)
		}
		file, err := os.Open(path)
		if err != nil {
			return nil
		}
		defer file.Close()
		hash := sha256.New()
		_, err = io.Copy(hash, file)
		return fmt.Append(hash.Sum(nil), err)
	}
	first := digest(a)
	return first != nil && bytes.Equal(first, digest(b))
}
