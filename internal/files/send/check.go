package send

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Check says why a run in a container must not go on with a use of a path: a local run would find something else
// there, or what it writes could not be brought back.
func (s *Selection) Check(c job.FileCheck) error {
	path := filepath.Clean(c.Path)
	switch {
	case c.Use == job.CheckWrite:
		return s.checkWrite(paths.ResolveDir(path))
	case c.Use == job.CheckKey:
		return s.checkKey(path)
	case s.isImages(path, c):
		return nil
	case c.Use == job.CheckListed:
		return s.checkListed(paths.Resolve(path), c)
	}
	return s.checkMissing(path)
}

// isImages tells whether a path is meant as the image's, even if it exists here too. Ansible's own content is, and so
// is what Ansible, a library or a local module looks up for itself in the machine's set-up.
func (s *Selection) isImages(path string, asker job.FileCheck) bool {
	switch {
	case s.isOurs(path):
		return false
	case path == "/", s.isSystemPath(path), paths.Within(path, s.places.Home+"/.ansible"):
		return !asker.Plugin || !asker.Content
	case s.places.IsMachines(path):
		return !asker.Content
	}
	isNear := s.places.InProject(path) || s.places.IsNeighbour(path) || paths.Within(path, s.places.Home)
	return asker.Module && !isNear
}

// isOurs tells whether a path is in what was sent, or where the run's changes are kept.
func (s *Selection) isOurs(path string) bool { return s.keptIn(path) != "" || s.sent[path] != nil }

// keptIn returns the outermost file or directory that holds a path and whose changes are brought back, or "".
func (s *Selection) keptIn(path string) string {
	outermost := ""
	for _, root := range slices.Concat(s.project, s.trees, s.promised) {
		// A project in the home directory does not have the user's settings.
		isSetting := paths.IsHiddenIn(s.places.Home, path) && !paths.IsHiddenIn(s.places.Home, root)
		if paths.Within(path, root) && !isSetting && (outermost == "" || len(root) < len(outermost)) {
			outermost = root
		}
	}
	return outermost
}

// Ours returns a controller's uses of files without those of the image's own files.
func (s *Selection) Ours(uses []job.FileUse) []job.FileUse {
	return slices.DeleteFunc(uses, func(use job.FileUse) bool {
		path := filepath.Clean(use.Path)
		switch {
		case use.Use == job.UseUnknown, use.Use == job.UseNever:
			return false
		case use.Use == job.UseVariable: // A container has none of Terraform's.
			return true
		case use.Missing() && !paths.Exists(path):
			return s.isImages(path, job.FileCheck{Module: use.ByModule})
		}
		return !s.isOurs(path) &&
			(!paths.WithinAny(path, s.mounts) || s.places.IsScratch(path) || s.places.IsMachines(path))
	})
}

// Withheld returns the secrets that were left out of the directories that were sent, as files that never count.
// Otherwise each would be a new file in its directory at the next plan.
func (s *Selection) Withheld() (uses []job.FileUse) {
	for _, path := range slices.Sorted(maps.Keys(s.withheld)) {
		if slices.Contains([]reason{isLoginKey, isState, isPlan, isSource, isMachines}, s.withheld[path]) {
			uses = append(uses, job.FileUse{Use: job.UseNever, Path: path})
		}
	}
	return uses
}

func (s *Selection) checkWrite(path string) error {
	if s.isScratch(path) || s.inGalaxyCache(path) {
		return nil
	}
	isAboveKept := slices.ContainsFunc(s.promised, func(root string) bool {
		return root != path && paths.Within(root, path)
	})
	err := s.whyNotKept(path)
	if isAboveKept || err == nil {
		err = checkWritable(path)
	}
	if err != nil {
		return fmt.Errorf("the run writes %s, and that could not be brought back from the controller: %w",
			s.places.Shown(path), err)
	}
	return nil
}

// isScratch tells whether a file may stay in the container without a word.
func (s *Selection) isScratch(path string) bool {
	if s.keptIn(path) != "" {
		return s.forbidden(path) == isBytecode
	}
	return s.places.IsScratch(path) || s.inFactCache(path) || path == s.logPath
}

// whyNotKept returns nil for a path whose changes are brought back.
func (s *Selection) whyNotKept(path string) error {
	switch why := s.forbidden(path); {
	case why != "":
		return fmt.Errorf("it is %s; write it elsewhere", why)
	case s.keptIn(path) == "":
		return fmt.Errorf("it is outside the directories that were sent; add %q to controller.files",
			s.places.Shown(s.dirToName(path)))
	case path != s.logPath && !s.inFactCache(path) && s.wasLeftOut(path) && isFile(path):
		return s.notSent(path)
	}
	return nil
}

// dirToName returns what controller.files should name for a path to be kept: not all of a home or a shared directory.
func (s *Selection) dirToName(path string) string {
	if dir := filepath.Dir(path); dir != s.places.Home && !slices.Contains(paths.SharedDirs, dir) &&
		!s.leadsToMount(dir) {
		return dir
	}
	return path
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.IsDir()
}

// checkWritable asks about the nearest directory that exists, since a file is put in place under another name.
func checkWritable(path string) error {
	dir := filepath.Dir(path)
	for !paths.Exists(dir) {
		dir = filepath.Dir(dir)
	}
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return fmt.Errorf("%s cannot be written on Terraform's machine: %w", dir, err)
	}
	return nil
}

func (s *Selection) checkKey(path string) error {
	if !paths.Exists(path) {
		return nil
	}
	return fmt.Errorf("a variable names the key %s, which is on Terraform's machine and stays there; give it in "+
		"ssh.private_key_file or in the host's private_key instead, and the provider logs in with it",
		s.places.Shown(path))
}

func (s *Selection) checkMissing(path string) error {
	switch why := s.whyWithheld(path); {
	case !paths.Exists(path), why == isBytecode, why == isConfigLog:
	case s.inFactCache(path), s.inGalaxyCache(path):
	case s.wasLeftOut(path), s.wasLeftOut(paths.Resolve(path)):
		return fmt.Errorf("Ansible looked for %s: %w", s.places.Shown(path), s.notSent(path))
	}
	return nil
}

// checkListed fails for a directory whose listing lacked a file, which a copy or a pattern would then silently miss.
func (s *Selection) checkListed(dir string, c job.FileCheck) error {
	entries, _ := os.ReadDir(dir) // What cannot be listed here lacked nothing.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		why := cmp.Or(s.whyWithheld(path), s.forbidden(path))
		// Python lists the playbook's directory for its own reasons, and keys are often kept there.
		isForPlaybook := c.Content || c.Module
		matters := why == "" && (isForPlaybook || !s.places.IsMachines(path)) ||
			why == isSource && isForPlaybook || why == isLoginKey && !slices.Contains(s.project, dir)
		if matters && paths.MatchesInPython(c.Pattern, entry.Name()) && s.wasLeftOut(path) && !s.leadsToSent(path) {
			return fmt.Errorf("Ansible listed the directory of %s: %w", s.places.Shown(path), s.notSent(path))
		}
	}
	return nil
}

// wasLeftOut tells whether a path was not sent for another reason than that it did not exist then.
func (s *Selection) wasLeftOut(path string) bool {
	for above := range paths.Upward(path) {
		if s.withheld[above] != "" {
			return true
		}
		if s.sent[above] != nil {
			return false
		}
	}
	return true
}

func (s *Selection) leadsToMount(dir string) bool {
	return slices.ContainsFunc(s.mounts, func(mount string) bool { return paths.Within(mount, dir) })
}

// leadsToSent tells whether a directory is in the container only because of something inside it.
func (s *Selection) leadsToSent(dir string) bool {
	inside := func(path string) bool { return paths.Within(path, dir) }
	return slices.ContainsFunc(s.trees, inside) || slices.ContainsFunc(s.project, inside) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(s.sent)), inside)
}

func (s *Selection) whyWithheld(path string) reason {
	for above := range paths.Upward(paths.Resolve(path)) {
		if s.sent[above] != nil {
			break
		}
		if why := s.withheld[above]; why != "" {
			return why
		}
	}
	return ""
}

// notSent explains a path that was left out, and what to do about it.
func (s *Selection) notSent(path string) error {
	byName := s.forbidden(paths.Resolve(path))
	why := cmp.Or(byName, s.whyWithheld(path))
	// These are left out of a directory that is sent, but can be named.
	canBeNamed := byName == "" && slices.Contains([]reason{"", isMachines, isSource, isDataDir}, why)
	if !canBeNamed {
		return fmt.Errorf("it exists on Terraform's machine, but is never sent to a controller, "+
			"even with controller.files, since it is %s", why)
	}
	return fmt.Errorf("it exists on Terraform's machine, but was not sent to the controller; add %q to "+
		"controller.files",
		s.places.Shown(path))
}
