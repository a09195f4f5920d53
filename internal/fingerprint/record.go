package fingerprint

import (
	"fmt"
	"path/filepath"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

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
			r.Named["playbook"] = filestate.Stale
		case job.UseNever:
			r.Never = append(r.Never, key)
		case job.UseConfigured:
			r.Configured = append(r.Configured, key)
		case job.UseWritten:
			// Several attempts or slices may have written it, and the file itself shows which was last.
			if earlier, ok := r.left[key]; !ok || earlier != filestate.Content(use.Path) {
				r.left[key] = use.Digest
			}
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
		// One attempt missed the directory that it then made, and the next found it.
		for dir := filepath.Dir(r.path(key)); r.Paths[r.key(dir)].Kind == filestate.Stale; dir = filepath.Dir(dir) {
			entry := r.Paths[r.key(dir)]
			entry.Kind = filestate.Missing
			r.Paths[r.key(dir)] = entry
		}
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
