package track

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// Run is what a run has to say about its files.
type Run struct {
	Uses []job.FileUse
	// Partial says that the run may have passed files by, as with tags or a limit. So may one that Failed.
	Partial, Failed bool
	// SkippedHosts still have the files as an earlier run left them.
	SkippedHosts []string
}

// After adds what the run used. replaced is the record of the run before it.
func (s Started) After(run Run, replaced Files) (Files, error) {
	layout, earlier := s.layout, replaced.open(s.layout)
	r := &recorder{
		record: s.record.clone(), Layout: layout, secrets: secret.ForNames(layout.Secrets),
		sets: newHostSets(), dirs: map[Dir]hostSet{},
	}
	var pending []Change
	if len(run.SkippedHosts) > 0 {
		pending = earlier.changed(layout)
		r.Named = maps.Clone(earlier.Named)
		r.Watched = rebased(earlier.clone().Watched, r.Watched)
	}
	isPartial := run.Partial || run.Failed || len(run.SkippedHosts) > 0

	variables := r.take(run.Uses)
	r.takeVariables(variables, earlier, isPartial)
	r.keepWritten(earlier)
	if run.Failed {
		r.keepMissing(earlier)
	}
	if isPartial {
		r.keepInputs(earlier)
	}
	r.keepPending(pending, run.SkippedHosts)
	if r.usesTooMany() {
		r.Unrecorded = sortedSet(r.Unrecorded, layout.Ignore)
	}
	r.applyTable()
	if r.usesTooMany() {
		return unknownRecord(layout).stored(layout), ErrTooManyFiles
	}
	r.HostSets = r.sets.sets
	return r.withoutSecrets(layout, earlier.SecretDirs, isPartial).stored(layout), nil
}

// recorder builds a record.
type recorder struct {
	record
	Layout
	secrets secret.InNames
	sets    *hostSets
	// dirs holds the hosts of each directory.
	dirs map[Dir]hostSet
	// left holds the digest of each path that this run wrote.
	left   map[string]string
	isRead map[string]bool
}

// take adds the uses of paths, and returns the environment variables that the run read.
func (r *recorder) take(uses []job.FileUse) (variables []string) {
	r.left, r.isRead = map[string]string{}, map[string]bool{}
	plain, isContent := r.Plain(), map[string]bool{}
	var dirs []job.FileUse
	for _, use := range uses {
		switch use.Use {
		case job.UseUnknown:
			r.Named["playbook"] = disk.Stale
			continue
		case job.UseVariable:
			variables = append(variables, use.Path)
			continue
		}
		use.Path = plain(use.Path)
		switch path := use.Path; use.Use {
		case job.UseInstallation:
			r.Installation = append(slices.Clip(r.Installation), path, paths.Resolve(path))
		case job.UseNever:
			r.Never = append(r.Never, path)
		case job.UseWritten:
			// Several attempts or slices may have written it, and the file itself shows which was last.
			if earlier, ok := r.left[path]; !ok || earlier != content(path) {
				r.left[path] = shorten(use.Digest)
			}
		case job.UseListed, job.UseTree, job.UseRole:
			dirs = append(dirs, use)
		default:
			r.answer(use)
			r.isRead[path] = r.isRead[path] || use.Use == job.UseRead
			isContent[path] = isContent[path] || use.Content
		}
	}
	for _, use := range dirs {
		wasOnlyLookedFor := use.Use == job.UseListed && r.Paths[use.Path].Kind == disk.Missing
		if r.dependsOn(use.Path, use.Content && !wasOnlyLookedFor) {
			r.addDir(Dir{Use: use.Use, Path: use.Path, Pattern: use.Pattern}, r.hostsOf(use))
		}
	}
	r.dropIncidental(isContent)
	r.takeWritten()
	return variables
}

func (r *recorder) hostsOf(use job.FileUse) hostSet {
	if use.NoHost {
		return noHosts
	}
	return r.sets.number(use.Hosts)
}

// dependsOn tells whether a run that used a path depends on it. In the project it does, however it used it. Elsewhere
// only content counts, since libraries and local modules look at much of their machine, and no two machines are alike.
func (r *recorder) dependsOn(path string, isContent bool) bool {
	if r.InProject(path) && !r.InInstallation(path) {
		return true
	}
	return isContent && !paths.IsCollectionCode(path)
}

// dropIncidental drops the paths that the run only came across.
func (r *recorder) dropIncidental(isContent map[string]bool) {
	links := map[string]Entry{}
	for path, entry := range r.Paths {
		isLink := entry.Link != "" && entry.Link != disk.No
		switch {
		case isLink && r.LeadsToPlace(path):
		case r.dependsOn(path, isContent[path] && entry.Content != ""):
			continue
		case r.inDirs(path) && (entry.Kind != disk.Missing || isLink):
			continue
		case isLink && !slices.Contains(paths.SystemDirs, paths.Resolve(path)):
			links[path] = entry
		}
		delete(r.Paths, path)
		delete(r.isRead, path)
	}
	// Ansible knows a file by its link's target, so the link counts if that does.
	kept := sortedKeys(r.Paths)
	for link, entry := range links {
		target := paths.Resolve(link)
		if slices.ContainsFunc(kept, func(path string) bool { return paths.Within(path, target) }) {
			r.Paths[link] = entry
		}
	}
}

func (r *recorder) takeWritten() {
	for path, digest := range r.left {
		r.Paths[path] = writtenEntry(digest, r.isRead[path])
		// One attempt missed the directory that it then made, and the next found it.
		for dir := filepath.Dir(path); r.Paths[dir].Kind == disk.Stale; dir = filepath.Dir(dir) {
			entry := r.Paths[dir]
			entry.Kind = disk.Missing
			r.Paths[dir] = entry
		}
	}
}

func writtenEntry(digest string, isRead bool) Entry {
	switch digest {
	case disk.Missing, disk.Dir, disk.Other:
		return Entry{Kind: digest, Written: true, Read: isRead}
	}
	return Entry{Kind: disk.File, Content: digest, Written: true, Read: isRead}
}

// answer adds an answer to an entry. Attempts and slices that got different ones make it stale.
func (r *recorder) answer(use job.FileUse) {
	entry, known := r.Paths[use.Path]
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
	default:
		use.Digest = shorten(use.Digest)
	}
	if *field == unset {
		*field = use.Digest
	} else if *field != use.Digest {
		*field = disk.Stale
	}
	entry.Hosts = r.sets.union(entry.Hosts, r.hostsOf(use))
	r.Paths[use.Path] = entry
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
		if dir.covers(path) {
			return true
		}
	}
	return false
}
