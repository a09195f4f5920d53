package track

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/fingerprint"
)

// maxUnusedWritten is how many files a record keeps that a run wrote and that nothing is known to use.
const maxUnusedWritten = 1000

// applyTable drops what never counts and what counts by another name, and brings named files up to date.
func (r *recorder) applyTable() {
	s, isWatched := r.scanner(r.Layout), paths.Matcher(r.Watch)
	// A later comparison comes across these paths even if the record lacks them.
	wouldBeFound := func(path string) bool { return r.inDirs(path) || isWatched(path) }
	if len(r.left) > 0 {
		r.takeLeft(s)
	}

	var unused, dropped []string
	for path, entry := range r.Paths {
		isUnused := entry.Written && !entry.Read
		switch {
		case !r.isWorthKeeping(s, path, entry), isUnused && r.IsMachines(path) && !wouldBeFound(path):
			dropped = append(dropped, path)
		case isUnused:
			unused = append(unused, path)
		}
	}
	if len(unused) > maxUnusedWritten {
		dropped = append(dropped, slices.DeleteFunc(unused, func(path string) bool {
			return wouldBeFound(path) || r.inNewDir(path)
		})...)
	}
	for _, path := range dropped {
		delete(r.Paths, path)
	}

	for dir, hosts := range r.dirs {
		dir.Hosts = hosts
		if s.decide(dir.Path) != never && !s.isNamed(dir.Path) {
			r.Dirs = append(r.Dirs, dir)
		}
	}
	slices.SortFunc(r.Dirs, func(a, b Dir) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Use, b.Use), cmp.Compare(a.Pattern, b.Pattern))
	})
	r.Never = slices.DeleteFunc(sortedSet(r.Never), func(path string) bool {
		return !r.InProject(path) && !wouldBeFound(path)
	})
}

func (r *recorder) isWorthKeeping(s scanner, path string, entry Entry) bool {
	switch s.decide(path) {
	case never:
		return false
	case always:
		return slices.Contains(r.Watch, path) // It counts under its input's name, but a watch entry may be removed.
	case ifEditedAndRead:
		return entry.Kind != disk.Missing || entry.Read && r.InProject(path)
	}
	// The way to the project and to named files differs from one checkout to the next.
	leadsToNamed := entry.Kind == disk.Dir && !r.inDirs(path) &&
		slices.ContainsFunc(slices.Collect(maps.Values(r.InputPaths)), func(named string) bool {
			return paths.Within(named, path)
		})
	return entry.Kind == disk.Stale || !r.HoldsOwnDir(path) && !leadsToNamed
}

// inNewDir tells whether a path is under one that the run looked for and did not find.
func (r *recorder) inNewDir(path string) bool {
	for dir := range paths.Upward(filepath.Dir(path)) {
		if entry, ok := r.Paths[dir]; ok && entry.Kind != disk.Dir {
			return true
		}
	}
	return false
}

// takeLeft gives the named and watched files that the run wrote the digest that it left.
func (r *recorder) takeLeft(s scanner) {
	update := func(recorded, now digests, pathOf func(string) string) {
		for _, name := range fingerprint.Differing(recorded, now) {
			if digest, ok := r.left[pathOf(name)]; ok && digest == disk.Missing {
				delete(recorded, name)
			} else if ok {
				recorded[name] = digest
			}
		}
	}
	update(r.Named, s.digestNamed(), r.namedPath)
	for pattern, now := range s.digestWatched() {
		update(r.Watched[pattern], now, filepath.Clean)
	}
}
