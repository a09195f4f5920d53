package track

import (
	"cmp"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
)

// What a record keeps of the one that it replaces.

// keepWritten keeps what earlier runs wrote as theirs, until someone else edits it. The task that made a file may be
// skipped ever after.
func (r *recorder) keepWritten(earlier record) {
	for path, old := range earlier.Paths {
		entry, isUsed := r.Paths[path]
		_, isWritten := r.left[path]
		switch {
		case isWritten && !old.Written && old.Content != "" && old.Content == entry.Content:
			// The run has only touched an input, or written it again as it was.
			r.Paths[path] = Entry{Kind: entry.Kind, Content: entry.Content}
		case isWritten || !old.Written:
		case isUsed && entry.Kind == disk.Missing:
			r.Paths[path] = old
		default:
			now := old.now(path)
			if now == old && (isUsed || now.Kind != disk.Missing) {
				old.Read = old.Read || r.isRead[path]
				r.Paths[path] = old
			}
		}
	}
}

// keepMissing keeps a file that is gone as a change, so that plans go on naming it while runs fail without it.
func (r *recorder) keepMissing(earlier record) {
	for path, old := range earlier.Paths {
		entry, isUsed := r.Paths[path]
		isMissed := isUsed && entry.Kind == disk.Missing && !entry.Written
		wasAnInput := !old.Written && (old.Content != "" || old.Kind == disk.Stale)
		if isMissed && wasAnInput {
			entry.Kind = disk.Stale
			r.Paths[path] = entry
		}
	}
}

// keepInputs keeps what the earlier run used, as it is now.
func (r *recorder) keepInputs(earlier record) {
	hosts := func(set hostSet) hostSet { return r.sets.number(hostsOf(earlier.HostSets, set)) }
	for path, old := range earlier.Paths {
		entry, isUsed := r.Paths[path]
		if entry.Written {
			entry.Read = entry.Read || old.Read || !old.Written && old.Content != ""
			r.Paths[path] = entry
			continue
		}
		if old.Kind != disk.File && !old.Written && disk.Kind(path) == disk.File {
			old.Content = disk.Stale // The part of the playbook that was left out may read it, now that it is there.
		}
		now := old.now(path)
		switch {
		case old.Written && (!old.Read || now.Kind == disk.Missing):
			continue
		case !isUsed:
			entry = Entry{Kind: now.Kind, Hosts: noHosts}
		}
		entry.Content = cmp.Or(entry.Content, now.Content)
		entry.Link = cmp.Or(entry.Link, now.Link)
		entry.Executable = cmp.Or(entry.Executable, now.Executable)
		entry.Hosts = r.sets.union(entry.Hosts, hosts(old.Hosts))
		r.Paths[path] = entry
	}
	for _, dir := range earlier.Dirs {
		_, isUsed := r.dirs[Dir{Use: dir.Use, Path: dir.Path, Pattern: dir.Pattern}]
		r.addDir(dir, hosts(dir.Hosts))
		if isUsed {
			continue
		}
		entries, _ := dir.entries() // The next plan reports a directory that cannot be listed.
		for _, path := range entries {
			if _, known := r.Paths[path]; !known {
				r.Paths[path] = Entry{Content: disk.Stale, Hosts: hosts(dir.Hosts)}.now(path)
			}
		}
	}
	r.Never = append(r.Never, earlier.Never...)
	stillIgnored := slices.DeleteFunc(slices.Clone(earlier.Unrecorded), func(pattern string) bool {
		return !slices.Contains(r.Ignore, pattern)
	})
	r.Unrecorded = sortedSet(r.Unrecorded, stillIgnored)
}

// keepPending keeps the changes that a skipped host depends on as changes. They were ignored, or came after the plan.
func (r *recorder) keepPending(pending []Change, skipped []string) {
	isSkipped := map[string]bool{}
	for _, host := range skipped {
		isSkipped[host] = true
	}
	for _, change := range pending {
		if change.Variable != "" {
			r.Variables[change.Variable] = disk.Stale
			continue
		}
		path := r.FromShown(change.Path)
		entry, known := r.Paths[path]
		_, isWritten := r.left[path]
		reachedAll := change.Hosts != nil &&
			!slices.ContainsFunc(change.Hosts, func(host string) bool { return isSkipped[host] })
		if isWritten || reachedAll {
			continue
		}
		hosts := r.sets.number(change.Hosts)
		if known {
			hosts = r.sets.union(hosts, entry.Hosts)
		}
		r.Paths[path] = Entry{Kind: disk.Stale, Hosts: hosts}
	}
}
