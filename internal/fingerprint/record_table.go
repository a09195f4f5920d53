package fingerprint

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
)

// maxUnusedWritten is how many files a record keeps that a run wrote and that nothing is known to use.
const maxUnusedWritten = 1000

// applyTable drops what never counts and what counts by another name, and brings named files up to date.
func (r *recorder) applyTable() {
	own := func(keys []string) []string {
		keys = slices.DeleteFunc(keys, func(key string) bool { return r.isSystemPath(r.path(key)) })
		slices.Sort(keys)
		return slices.Compact(keys)
	}
	r.Never, r.Configured = own(r.Never), own(r.Configured)
	s := r.scanner(r.Layout)
	if len(r.left) > 0 {
		r.takeLeft(s)
	}

	var unused, dropped []string
	for key, entry := range r.Paths {
		switch {
		case !r.isWorthKeeping(s, r.path(key), entry):
			dropped = append(dropped, key)
		case entry.Written && !entry.Read:
			unused = append(unused, key)
		}
	}
	if len(unused) > maxUnusedWritten {
		isWatched := matcher(r.Watch)
		dropped = append(dropped, slices.DeleteFunc(unused, func(key string) bool {
			return r.inDirs(r.path(key)) || isWatched(r.path(key)) || r.inNewDir(key)
		})...)
	}
	for _, key := range dropped {
		delete(r.Paths, key)
	}

	for dir, hosts := range r.dirs {
		dir.Hosts = hosts
		if path := r.path(dir.Path); s.decide(path) != never && !s.isNamed(path) {
			r.Dirs = append(r.Dirs, dir)
		}
	}
	r.Never = slices.DeleteFunc(r.Never, func(key string) bool { return r.isTemporary(r.path(key)) })
	slices.SortFunc(r.Dirs, func(a, b Dir) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Use, b.Use), cmp.Compare(a.Pattern, b.Pattern))
	})
}

func (r *recorder) isWorthKeeping(s scanner, path string, entry Entry) bool {
	switch s.decide(path) {
	case never:
		return false
	case always:
		return slices.Contains(r.Watch, path) // It counts under its input's name, but a watch entry may be removed.
	case ifEditedAndRead:
		if entry.Kind == filestate.Missing {
			return entry.Read && r.contains(path)
		}
		return !s.isSystemPath(path) && (entry.Read || !s.isTerraforms(path))
	}
	// The way to the project and to named files differs from one checkout to the next.
	leadsToNamed := entry.Kind == filestate.Dir && !r.inDirs(path) &&
		slices.ContainsFunc(slices.Collect(maps.Values(r.InputPaths)), func(named string) bool {
			return filestate.Within(named, path)
		})
	return entry.Kind == filestate.Stale || !r.holdsProject(path) && !leadsToNamed
}

// inNewDir tells whether a path is under one that the run looked for and did not find.
func (r *recorder) inNewDir(key string) bool {
	for dir := filepath.Dir(r.path(key)); dir != "/"; dir = filepath.Dir(dir) {
		if entry, ok := r.Paths[r.key(dir)]; ok && entry.Kind != filestate.Dir {
			return true
		}
	}
	return false
}

// takeLeft gives the named and watched files that the run wrote the digest that it left.
func (r *recorder) takeLeft(s scanner) {
	update := func(digests, now Digests, path func(string) string) {
		for _, name := range Differing(digests, now) {
			if digest, ok := r.left[r.key(path(name))]; ok && digest == filestate.Missing {
				delete(digests, name)
			} else if ok {
				digests[name] = digest
			}
		}
	}
	update(r.Named, r.digestNamed(s.files), r.namedPath)
	for pattern, now := range r.digestWatched(s.files) {
		update(r.Watched[pattern], now, r.path)
	}
}
