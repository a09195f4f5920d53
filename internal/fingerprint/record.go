package fingerprint

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// maxUnusedWritten is how many files a record keeps that a run wrote and that nothing is known to use.
const maxUnusedWritten = 1000

// Run is what a run has to say about its files.
type Run struct {
	Uses []job.FileUse
	// Partial says that the run may have passed files by, as with tags or a limit. So may one that Failed.
	Partial, Failed bool
	// SkippedHosts still have the files as an earlier run left them.
	SkippedHosts []string
}

// After adds what a run used to what Before returned. earlier is the record that the run replaces.
func (f Files) After(layout Layout, run Run, earlier Files) (Files, error) {
	var pending []Change
	if len(run.SkippedHosts) > 0 {
		pending = earlier.Changed(layout)
		f.Named, f.Watched = earlier.Named, earlier.Rebased(layout).Watched
	}
	earlier = earlier.upgraded(layout).inWorkingDir(layout)

	r := &recorder{Files: f.clone(), project: layout.project(), sets: newHostSets(), dirs: map[Dir]hostSet{}}
	r.Paths = map[string]Entry{}
	r.take(run.Uses)
	r.keepWritten(earlier)
	if run.Failed {
		r.keepMissing(earlier)
	}
	isPartial := run.Partial || run.Failed || len(run.SkippedHosts) > 0
	if isPartial {
		r.keepInputs(earlier)
	}
	r.keepPending(pending, run.SkippedHosts)
	r.applyTable()

	count := 0
	for _, entry := range r.Paths {
		if entry.Kind != filestate.Missing && !entry.Written {
			count++
		}
	}
	if count > filestate.MaxFiles {
		return Files{Format: format, Named: Digests{"playbook": filestate.Stale}}, fmt.Errorf(
			"the playbook depends on more than %d files, which is the limit; ship large trees as an archive",
			filestate.MaxFiles)
	}
	r.HostSets = r.sets.sets
	return r.withoutSecrets(layout, earlier.Sealed, isPartial), nil
}

// recorder builds a record.
type recorder struct {
	Files
	project
	sets *hostSets
	// dirs holds the hosts of each directory.
	dirs map[Dir]hostSet
	// left holds the digest of each path that this run wrote.
	left   map[string]string
	isRead map[string]bool
}

func (r *recorder) take(uses []job.FileUse) {
	r.left, r.isRead = map[string]string{}, map[string]bool{}
	byAnsible := map[string]bool{}
	for _, use := range uses {
		key, hosts := r.key(use.Path), r.sets.number(use.Hosts)
		if use.NoHost {
			hosts = noHosts
		}
		switch use.Use {
		case job.UseUnknown:
			r.Files.Named["playbook"] = filestate.Stale
		case job.UseNever:
			r.Never = append(r.Never, key)
		case job.UseConfigured:
			r.Configured = append(r.Configured, key)
		case job.UseWritten:
			r.left[key] = use.Digest
		case job.UseListed, job.UseTree, job.UseRole:
			if !use.ByModule || use.Use == job.UseTree || r.contains(use.Path) {
				r.addDir(Dir{Use: use.Use, Path: key, Pattern: use.Pattern}, hosts)
			}
		default:
			r.answer(key, use, hosts)
			r.isRead[key] = r.isRead[key] || use.Use == job.UseRead
			byAnsible[key] = byAnsible[key] || !use.ByModule
		}
	}
	for key, entry := range r.Paths {
		// Outside the project, a local module mostly inspects the machine.
		if path := r.path(key); !byAnsible[key] && !r.contains(path) && !r.inDirs(path) &&
			(entry.Content == "" || filestate.WithinAny(path, stateDirs)) {
			delete(r.Paths, key)
		}
	}
	for key, digest := range r.left {
		r.Paths[key] = written(digest, r.isRead[key])
	}
}

func written(digest string, isRead bool) Entry {
	switch digest {
	case filestate.Missing, filestate.Dir, filestate.Other:
		return Entry{Kind: digest, Written: true, Read: isRead}
	}
	return Entry{Kind: filestate.File, Content: digest, Written: true, Read: isRead}
}

// answer adds an answer to an entry. Attempts and slices that got different ones make it stale.
func (r *recorder) answer(key string, use job.FileUse, hosts hostSet) {
	entry, known := r.Paths[key]
	if !known {
		entry = Entry{Kind: notAsked, Hosts: noHosts}
	}
	field, unset := &entry.Content, ""
	switch use.Use {
	case job.UseLookedAt:
		field, unset = &entry.Kind, notAsked
	case job.UseLink:
		field = &entry.Link
	case job.UseExecutable:
		field = &entry.Executable
	}
	if *field == unset {
		*field = use.Digest
	} else if *field != use.Digest {
		*field = filestate.Stale
	}
	entry.Hosts = r.sets.union(entry.Hosts, hosts)
	r.Paths[key] = entry
}

// notAsked is an entry's Kind until its use arrives. It equals no kind.
const notAsked = "not asked"

func (r *recorder) addDir(dir Dir, hosts hostSet) {
	dir.Hosts = allHosts
	if earlier, ok := r.dirs[dir]; ok {
		hosts = r.sets.union(earlier, hosts)
	}
	r.dirs[dir] = hosts
}

// inDirs tells whether a path is in a role or a tree, or is an entry of a listed directory.
func (r *recorder) inDirs(path string) bool {
	for dir := range r.dirs {
		if root := r.path(dir.Path); filepath.Dir(path) == root || dir.Use != job.UseListed && filestate.Within(path, root) {
			return true
		}
	}
	return false
}

// keepWritten keeps what earlier runs wrote as theirs, until someone else edits it. The task that made a file may be
// skipped ever after.
func (r *recorder) keepWritten(earlier Files) {
	for key, old := range earlier.Paths {
		entry, isUsed := r.Paths[key]
		_, isWritten := r.left[key]
		switch {
		case isWritten && !old.Written && old.Content != "" && old.Content == entry.Content:
			// The run has only touched an input, or written it again as it was.
			r.Paths[key] = Entry{Kind: entry.Kind, Content: entry.Content}
		case isWritten || !old.Written:
		case isUsed && entry.Kind == filestate.Missing:
			r.Paths[key] = old
		default:
			now := old.now(r.path(key))
			if now == old && (isUsed || now.Kind != filestate.Missing) {
				old.Read = old.Read || r.isRead[key]
				r.Paths[key] = old
			}
		}
	}
}

// keepMissing keeps a file that is gone as a change, so that plans go on naming it while runs fail without it.
func (r *recorder) keepMissing(earlier Files) {
	for key, old := range earlier.Paths {
		entry, isUsed := r.Paths[key]
		if isUsed && entry.Kind == filestate.Missing && !entry.Written && !old.Written &&
			(old.Content != "" || old.Kind == filestate.Stale) {
			entry.Kind = filestate.Stale
			r.Paths[key] = entry
		}
	}
}

// keepInputs keeps what the earlier run used, as it is now.
func (r *recorder) keepInputs(earlier Files) {
	hosts := func(set hostSet) hostSet { return r.sets.number(hostsOf(earlier.HostSets, set)) }
	for key, old := range earlier.Paths {
		entry, isUsed := r.Paths[key]
		if entry.Written {
			entry.Read = entry.Read || old.Read || !old.Written && old.Content != ""
			r.Paths[key] = entry
			continue
		}
		if old.Kind != filestate.File && !old.Written && filestate.Kind(r.path(key)) == filestate.File {
			old.Content = filestate.Stale // The part of the playbook that was left out may read it, now that it is there.
		}
		now := old.now(r.path(key))
		switch {
		case old.Written && (!old.Read || now.Kind == filestate.Missing):
			continue
		case !isUsed:
			entry = Entry{Kind: now.Kind, Hosts: noHosts}
		}
		entry.Content, entry.Link = cmp.Or(entry.Content, now.Content), cmp.Or(entry.Link, now.Link)
		entry.Executable = cmp.Or(entry.Executable, now.Executable)
		entry.Hosts = r.sets.union(entry.Hosts, hosts(old.Hosts))
		r.Paths[key] = entry
	}
	for _, dir := range earlier.Dirs {
		_, isUsed := r.dirs[Dir{Use: dir.Use, Path: dir.Path, Pattern: dir.Pattern}]
		r.addDir(dir, hosts(dir.Hosts))
		if isUsed {
			continue
		}
		paths, _ := dir.entries(r.path(dir.Path)) // The next plan reports a directory that cannot be listed.
		for _, path := range paths {
			if _, known := r.Paths[r.key(path)]; !known {
				r.Paths[r.key(path)] = Entry{Content: filestate.Stale, Hosts: hosts(dir.Hosts)}.now(path)
			}
		}
	}
	r.Never, r.Configured = append(r.Never, earlier.Never...), append(r.Configured, earlier.Configured...)
}

// keepPending keeps the changes that a skipped host depends on as changes. They were ignored, or came after the plan.
func (r *recorder) keepPending(pending []Change, skipped []string) {
	isSkipped := map[string]bool{}
	for _, host := range skipped {
		isSkipped[host] = true
	}
	for _, change := range pending {
		key := r.key(absolute(r.Root, change.Path))
		entry, known := r.Paths[key]
		if entry.Written && r.wrote(key) ||
			change.Hosts != nil && !slices.ContainsFunc(change.Hosts, func(host string) bool { return isSkipped[host] }) {
			continue
		}
		hosts := r.sets.number(change.Hosts)
		if known {
			hosts = r.sets.union(hosts, entry.Hosts)
		}
		r.Paths[key] = Entry{Kind: filestate.Stale, Hosts: hosts}
	}
}

func (r *recorder) wrote(key string) bool {
	_, ok := r.left[key]
	return ok
}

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

	inputs := slices.Collect(maps.Values(r.Layout.Named))
	var unused, dropped []string
	for key, entry := range r.Paths {
		path := r.path(key)
		// The way to the project and to named files differs from one checkout to the next.
		leadsThere := r.holdsProject(path) || entry.Kind == filestate.Dir && !r.inDirs(path) &&
			slices.ContainsFunc(inputs, func(input string) bool { return filestate.Within(input, path) })
		verdict := s.decide(path)
		switch {
		case leadsThere && entry.Kind != filestate.Stale, verdict == never, verdict == always && !slices.Contains(r.Watch, path):
			dropped = append(dropped, key)
		case verdict == ifEditedAndRead && (s.isSystemPath(path) || s.isTerraforms(path) && !entry.Read):
			dropped = append(dropped, key)
		case verdict == ifEditedAndRead && entry.Kind == filestate.Missing && (!entry.Read || !r.contains(path)):
			dropped = append(dropped, key)
		case verdict == ifEditedAndRead && !entry.Read:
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
	update(r.Files.Named, r.digestNamed(s.files), r.namedPath)
	for pattern, now := range r.digestWatched(s.files) {
		update(r.Watched[pattern], now, r.path)
	}
}
