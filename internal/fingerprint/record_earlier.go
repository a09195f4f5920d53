package fingerprint

import (
	"cmp"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
)

// What a record keeps of the one that it replaces.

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
		_, isWritten := r.left[key]
		reachedAll := change.Hosts != nil &&
			!slices.ContainsFunc(change.Hosts, func(host string) bool { return isSkipped[host] })
		if isWritten || reachedAll {
			continue
		}
		hosts := r.sets.number(change.Hosts)
		if known {
			hosts = r.sets.union(hosts, entry.Hosts)
		}
		r.Paths[key] = Entry{Kind: filestate.Stale, Hosts: hosts}
	}
}
