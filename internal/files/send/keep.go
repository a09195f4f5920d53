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
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
)

const (
	// incomingPrefix starts the name of a file that is not complete yet.
	incomingPrefix = ".ansible-incoming-"
	// maxListed is the most files that a message names.
	maxListed      = 10
	outsideProject = "it is outside Terraform's directory, the playbook's and the working directory"
)

// replacing makes the comparison of a file and its replacement one step, among the runs and slices of this provider.
var replacing sync.Mutex

// keeper puts one controller's changes in place.
type keeper struct {
	*Selection
	// staging becomes galaxyEntry once it is complete. installed says that the controller made that directory anew.
	staging   string
	installed bool
	// dropped holds the paths that were not kept, and warnings says why.
	dropped, warnings []string
	errs              []error
}

// Keep reads what SendChanges wrote, and makes those changes that are inside the project. The warning names the others.
func (s *Selection) Keep(r io.Reader) (warning string, err error) {
	k := keeper{Selection: s, staging: s.galaxyEntry + ".incoming-" + rand.Text()}
	err = readEntries(r, func(e entry, content io.Reader) error {
		if err := k.keep(e, content); err != nil {
			k.errs = append(k.errs, fmt.Errorf("the run changed %s, and that could not be kept: %w", s.places.Shown(e.Path), err))
		}
		return nil
	})
	if s.galaxyEntry != "" {
		if err == nil && len(k.errs) == 0 && k.installed {
			err = k.replaceRequirements()
		}
		err = errors.Join(err, os.RemoveAll(k.staging))
	}
	return firstLines(k.warnings), errors.Join(append(k.errs[:min(len(k.errs), maxListed)], err)...)
}

func firstLines(lines []string) string {
	if len(lines) > maxListed {
		lines = append(lines[:maxListed], fmt.Sprintf("and %d more", len(lines)-maxListed))
	}
	return strings.Join(lines, "\n")
}

func (k *keeper) keep(e entry, content io.Reader) error {
	if !filepath.IsAbs(e.Path) || e.Path != filepath.Clean(e.Path) {
		return errors.New("the controller gave a path that is not plain")
	}
	if k.inGalaxyCache(e.Path) {
		return k.keepRequirement(e, content)
	}
	// The checks are of where the change would really be made.
	path := paths.ResolveDir(e.Path)
	switch why := k.forbidden(path); {
	case why == isBytecode, paths.WithinAny(path, k.dropped):
	case why != "":
		k.drop(path, "it is "+string(why))
	case !k.inProject(path) && k.inFactCache(path):
	case !k.inProject(path):
		k.drop(path, outsideProject)
	case e.Mode&fs.ModeSymlink != 0 && !k.inProject(paths.Resolve(paths.From(filepath.Dir(path), e.Target))):
		k.drop(path, "it is a link that leads out of the project")
	case e.Removed:
		return k.remove(path)
	case e.Mode.IsDir():
		return errors.Join(e.create(path, nil), k.setMode(path, e.Mode))
	default:
		return k.replace(path, e, content)
	}
	return nil
}

func (k *keeper) inProject(path string) bool {
	return slices.ContainsFunc(k.project, func(dir string) bool {
		return paths.Within(path, dir) && (!paths.IsHiddenIn(k.places.Home, path) || paths.IsHiddenIn(k.places.Home, dir))
	})
}

func (k *keeper) drop(path, why string) {
	k.dropped, k.warnings = append(k.dropped, path), append(k.warnings, k.places.Shown(path)+": "+why)
}

func (k *keeper) setMode(dir string, mode fs.FileMode) error {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || k.sent[dir] == nil {
		return err
	}
	return os.Chmod(dir, mode.Perm()|0o700)
}

// keepRequirement takes a file that ansible-galaxy installed. What it leaves beside the job's directory is of no use.
func (k *keeper) keepRequirement(e entry, content io.Reader) error {
	k.installed = k.installed || e.Path == k.galaxyEntry && !e.Removed
	if !k.installed || !paths.Within(e.Path, k.galaxyEntry) || e.Removed {
		return nil
	}
	staging := paths.Resolve(k.staging)
	path := staging + e.Path[len(k.galaxyEntry):]
	if !paths.Within(paths.Resolve(path), staging) || path == staging && !e.Mode.IsDir() {
		return errors.New("it leads out of the directory for requirements")
	}
	return e.create(path, content)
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
func (k *keeper) remove(path string) error {
	replacing.Lock()
	defer replacing.Unlock()
	now, err := os.Lstat(path)
	if err != nil || !unchanged(k.sent[path], now) {
		return nil
	}
	if err := os.Remove(path); !now.IsDir() {
		return err
	}
	return nil
}

// replace puts a file or a link in place in one step, unless that would lose something that the run never saw.
func (k *keeper) replace(path string, e entry, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if path == k.logPath && e.Mode.IsRegular() { // It was not sent, so this is only the new part.
		log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, e.Mode.Perm())
		if err != nil {
			return err
		}
		_, err = io.Copy(log, content)
		return errors.Join(err, log.Close())
	}
	incoming := filepath.Join(filepath.Dir(path), incomingPrefix+rand.Text())
	defer os.Remove(incoming)
	if err := e.create(incoming, content); err != nil {
		return err
	}
	replacing.Lock()
	defer replacing.Unlock()
	now, err := os.Lstat(path)
	switch {
	case err != nil, unchanged(k.sent[path], now), k.inFactCache(path), same(path, incoming):
		return os.Rename(incoming, path)
	case k.wasLeftOut(path):
		return k.notSent(path)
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
