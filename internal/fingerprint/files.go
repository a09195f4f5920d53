package fingerprint

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Files is what a run's files were when it used them.
type Files struct {
	// Named holds the files that inputs name, by input: "playbook", "var_files[0]", "inventory_files[0]/hosts".
	Named Digests `json:"named,omitempty"`
	// Sources holds the paths that Ansible used, and Learnt the files that they covered.
	Sources map[job.Use][]string `json:"sources,omitempty"`
	Learnt  Digests              `json:"learnt,omitempty"`
	// Watched holds the matches of each pattern.
	Watched map[string]Digests `json:"watched,omitempty"`
}

// Before digests the files that are known before a run. Digested after it, they could hide an edit made meanwhile.
func Before(layout Layout) Files {
	s := layout.scanner(nil)
	named, _ := s.named()
	return Files{Named: named, Watched: s.watched()}
}

// After adds what a run used. A run that left out some hosts or tasks passes the earlier files, so that none is forgotten.
// With keepDigests, the hosts that it left out still have those files as they were.
func (f Files) After(layout Layout, accesses []job.FileUse, earlier Files, keepDigests bool) (Files, error) {
	f.Sources = layout.scanner(nil).sources(accesses, earlier.Sources)
	s := layout.scanner(f.Sources[job.UseWritten])
	_, named := s.named()
	f.Learnt = s.scan(f.Sources, s.covered(named))
	for _, access := range accesses {
		if _, tracked := f.Learnt[s.key(access.Path)]; tracked && access.Use == job.UseRead && access.Modified != 0 {
			if info, err := os.Stat(access.Path); err == nil && !info.IsDir() && info.ModTime().UnixNano() != access.Modified {
				f.Learnt[s.key(access.Path)] = stale
			}
		}
	}
	if keepDigests {
		maps.Copy(f.Learnt, earlier.Learnt)
		f.Named, f.Watched = earlier.Named, earlier.Rebased(layout).Watched
	}
	if count := len(f.Learnt); count > MaxFiles {
		return Files{Named: Digests{"playbook": stale}}, fmt.Errorf(
			"the playbook depends on more than %d files, which is the limit; ship large trees as an archive", MaxFiles)
	}
	return f, nil
}

// Rebased takes up the watch patterns that are new, and drops those that are gone. Neither is a change.
func (f Files) Rebased(layout Layout) Files {
	watched := layout.scanner(f.Sources[job.UseWritten]).watched()
	for pattern := range watched {
		if earlier, ok := f.Watched[pattern]; ok {
			watched[pattern] = earlier
		}
	}
	f.Watched = watched
	return f
}

// Changed lists the files that were edited, added or deleted since, as the user would write their paths.
func (f Files) Changed(layout Layout) []string {
	s := layout.scanner(f.Sources[job.UseWritten])
	changed := map[string]bool{}
	note := func(path string) {
		if !s.excluded(path) && !s.ignored(path) {
			changed[s.shown(path)] = true
		}
	}
	digests, named := s.named()
	for _, key := range Differing(f.Named, digests) {
		input, rest, _ := strings.Cut(key, "/")
		switch path := layout.Named[input]; {
		case path != "":
			note(filepath.Join(path, rest))
		case input == "playbook":
			changed["playbook_content"] = true
		default:
			changed[input] = true
		}
	}
	covered := s.covered(named)
	for _, key := range Differing(f.Learnt, s.scan(f.Sources, covered)) {
		if !covered[s.path(key)] {
			note(s.path(key))
		}
	}
	for pattern, now := range s.watched() {
		if earlier, ok := f.Watched[pattern]; ok {
			for _, key := range Differing(earlier, now) {
				note(s.path(key))
			}
		}
	}
	return sortedKeys(changed)
}

// named digests the files that inputs name, and also returns their paths.
func (s scanner) named() (Digests, []string) {
	digests, paths := Digests{}, []string{}
	if s.Named["playbook"] == "" {
		digests["playbook"] = ofText(s.Content)
	}
	for input, path := range s.Named {
		roots := []string{path}
		if info, err := os.Stat(path); err == nil && !info.IsDir() && slices.Contains(s.Inventories, input) {
			roots = append(roots, filepath.Join(path, "../group_vars"), filepath.Join(path, "../host_vars"))
		}
		for _, root := range roots {
			add := func(file string) {
				rest, _ := filepath.Rel(path, file) // Both are absolute.
				digests[strings.TrimSuffix(input+"/"+rest, "/.")], paths = ofFile(file), append(paths, file)
			}
			if info, err := os.Stat(root); err == nil && !info.IsDir() {
				add(root) // Named outright, it counts whatever it is called.
			} else {
				s.walk(root, false, add)
			}
		}
	}
	return digests, paths
}

// covered returns the paths that count as named files, under each name that Ansible may have read them by.
func (s scanner) covered(named []string) map[string]bool {
	covered := map[string]bool{}
	for _, path := range named {
		covered[path] = true
		if target, err := filepath.EvalSymlinks(path); err == nil {
			covered[target] = true
		}
	}
	return covered
}

func (s scanner) watched() map[string]Digests {
	watched := map[string]Digests{}
	for _, pattern := range s.Watch {
		digests := Digests{}
		s.glob(pattern, func(path string) { digests[s.key(path)] = ofFile(path) })
		watched[s.key(pattern)] = digests
	}
	return watched
}

// sources sorts a run's accesses into the fewest paths that cover them.
func (s scanner) sources(accesses []job.FileUse, earlier map[job.Use][]string) map[job.Use][]string {
	_, named := s.named()
	covered := s.covered(named)
	keys := map[job.Use]map[string]bool{}
	add := func(use job.Use, key string) {
		if keys[use] == nil {
			keys[use] = map[string]bool{}
		}
		keys[use][key] = true
	}
	for use, list := range earlier {
		for _, key := range list {
			if _, err := os.Stat(s.path(key)); err == nil || use != job.UseWritten {
				add(use, key)
			}
		}
	}
	for _, access := range accesses {
		info, err := os.Stat(access.Path)
		switch path := access.Path; {
		case s.machines(path) || s.excluded(path) || covered[path] && access.Use != job.UseWritten:
		case access.Use == job.UseMissing && err == nil:
			add(job.UseWritten, s.key(path)) // It appeared during the run.
		case access.Use == job.UseWritten && (err != nil || info.IsDir() && within(s.Anchor, path)):
			// It was temporary, or it is the folder that a file was put in.
		default:
			add(access.Use, s.key(path))
		}
	}
	sources := map[job.Use][]string{}
	for use, set := range keys {
		sources[use] = sortedKeys(set)
	}
	return sources
}

// Products keeps only the knowledge of which files runs write. A task that made one may be skipped the next time.
func (f Files) Products() Files {
	return Files{Sources: map[job.Use][]string{job.UseWritten: f.Sources[job.UseWritten]}}
}
