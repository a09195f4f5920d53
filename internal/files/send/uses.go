package send

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Uses is what a controller's uses of files mean on Terraform's machine.
type Uses struct {
	// Ours leaves out the uses of the image's own files.
	Ours []job.FileUse
	// Warning names the files that the run wrote where nothing is brought back from.
	Warning string
	// Err names a file that Ansible looked for, and that is here but was not sent. The run then differs from a local one.
	Err error
}

// Sort sorts out a controller's uses of files. home is the home directory in the container.
func (s *Selection) Sort(uses []job.FileUse, home string) Uses {
	var sorted Uses
	var lost []string
	for _, use := range uses {
		if use.Use == job.UseUnknown {
			sorted.Ours = append(sorted.Ours, use)
			continue
		}
		if use.Use == job.UseVariable { // A container has none of Terraform's.
			continue
		}
		path := filepath.Clean(use.Path)
		mounted := paths.WithinAny(path, s.Mounts)
		aboveMount := s.leadsToMount(path) && !slices.Contains(paths.SharedDirs, path)
		if !mounted && s.isImages(use, home) {
			continue
		}
		if mounted || use.Missing() || use.Use == job.UseNever {
			sorted.Ours = append(sorted.Ours, use)
		}
		switch {
		case use.Use == job.UseWritten:
			if !mounted && use.Digest != disk.Missing && paths.Exists(filepath.Dir(path)) {
				lost = append(lost, s.places.Shown(path)+": "+outsideProject)
			}
		case sorted.Err != nil:
		case use.Missing():
			sorted.Err = s.checkMissing(path)
		case use.Use == job.UseListed && (mounted || aboveMount):
			sorted.Err = s.checkListed(paths.Resolve(path), use.Pattern)
		}
	}
	sorted.Warning = firstLines(lost)
	return sorted
}

// isImages tells whether a path outside the mounts is meant as the image's, even if it exists here too.
// A module on localhost, such as the one that gathers facts, looks at much of its machine.
func (s *Selection) isImages(use job.FileUse, home string) bool {
	path := filepath.Clean(use.Path)
	near := s.places.InProject(path) || s.places.IsNeighbour(path) ||
		paths.Within(path, s.places.Home) && !s.places.IsMachines(path)
	return s.isSystemPath(path) || paths.IsHiddenIn(home, path) || use.ByModule && !near && use.Use != job.UseWritten
}

// Withheld returns the secrets that were left out of the directories that were sent, as files that never count.
// Otherwise each would be a new file in its directory at the next plan.
func (s *Selection) Withheld() (uses []job.FileUse) {
	for _, path := range slices.Sorted(maps.Keys(s.withheld)) {
		if why := s.withheld[path]; why == isLoginKey || why == isState || why == isPlan || why == isMachines {
			uses = append(uses, job.FileUse{Use: job.UseNever, Path: path})
		}
	}
	return uses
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
func (s *Selection) checkListed(dir, pattern string) error {
	entries, _ := os.ReadDir(dir) // What cannot be listed here lacked nothing.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		why := cmp.Or(s.whyWithheld(path), s.forbidden(path))
		// Keys are often kept beside the playbook, and Python lists that directory for its own reasons.
		matters := why == "" || why == isLoginKey && !slices.Contains(s.project, dir)
		if matters && paths.MatchesInPython(pattern, entry.Name()) && s.wasLeftOut(path) && !s.leadsToSent(path) {
			return fmt.Errorf("Ansible listed the directory of %s: %w", s.places.Shown(path), s.notSent(path))
		}
	}
	return nil
}

// wasLeftOut tells whether a path was not sent for another reason than that it did not exist then.
func (s *Selection) wasLeftOut(path string) bool {
	for ; path != "/" && s.withheld[path] == ""; path = filepath.Dir(path) {
		if s.sent[path] != nil {
			return false
		}
	}
	return true
}

func (s *Selection) leadsToMount(dir string) bool {
	return slices.ContainsFunc(s.Mounts, func(mount string) bool { return paths.Within(mount, dir) })
}

// leadsToSent tells whether a directory is in the container only because of something inside it.
func (s *Selection) leadsToSent(dir string) bool {
	inside := func(path string) bool { return paths.Within(path, dir) }
	return s.leadsToMount(dir) || slices.ContainsFunc(s.project, inside) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(s.sent)), inside)
}

func (s *Selection) whyWithheld(path string) reason {
	for path = paths.Resolve(path); path != "/" && s.sent[path] == nil; path = filepath.Dir(path) {
		if why := s.withheld[path]; why != "" {
			return why
		}
	}
	return ""
}

// notSent explains a path that was left out, and what to do about it.
func (s *Selection) notSent(path string) error {
	why := cmp.Or(s.forbidden(paths.Resolve(path)), s.whyWithheld(path))
	// These two are left out of a directory that is sent, but can be named.
	if why != "" && why != isMachines && (why != isDataDir || s.forbidden(paths.Resolve(path)) != "") {
		return fmt.Errorf("it exists on Terraform's machine, but is never sent to a controller, "+
			"even with controller.files, since it is %s", why)
	}
	return fmt.Errorf("it exists on Terraform's machine, but was not sent to the controller; add %q to controller.files",
		s.places.Shown(path))
}
