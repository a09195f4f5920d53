package track

import (
	"path/filepath"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/fingerprint"
)

// WhyMissing is the Why of a file that the last run used, and that is gone.
const WhyMissing = "it is missing"

// Change is a path, or an environment variable, that differs from what the last run used.
type Change struct {
	// Path is as the user would write it. For a Variable, it is "$" and the name.
	Path     string `json:"path"`
	Variable string `json:"variable,omitempty"`
	// Why is empty, or says why the path counts as changed although it may not have been edited.
	Why string `json:"why,omitempty"`
	// Hosts are those that depend on the path. Nil means all.
	Hosts []string `json:"hosts,omitempty"`
	// Tie names what in the file now ties hosts together. This package leaves it empty.
	Tie string `json:"tie,omitempty"`
	// Digest is of what the path is now.
	Digest string `json:"digest,omitempty"`
}

// Changed lists what was edited, added or deleted since, in order. It does not apply ignore_files or ignore_vars.
func (f Files) Changed(layout Layout) []Change { return f.open(layout).changed(layout) }

func (r record) changed(layout Layout) []Change {
	s := r.scanner(layout)
	c := &comparison{record: r, scanner: s, secretDirs: sortedKeys(r.SecretDirs), found: newFindings(s)}
	c.compareNamed()
	c.compareWatched()
	c.comparePaths()
	c.compareDirs()
	c.compareVariables()
	for dir, whole := range r.SecretDirs {
		if now := c.digestSecretDir(dir, whole); now != whole.Digest {
			c.found.changes[c.Shown(dir)] = Change{Digest: now}
		}
	}
	for _, pattern := range r.Unrecorded {
		c.found.changes[c.Shown(pattern)] = Change{Why: "it was ignored, and has too many files to tell"}
	}
	// Nothing shows which files the playbook would find from another directory.
	if r.WorkingDir != layout.Working {
		c.found.changes["working_dir"] = Change{}
	}
	return c.found.list()
}

// findings gathers changes, by the path as it is shown.
type findings struct {
	scanner scanner
	changes map[string]Change
	sets    *hostSets
}

func newFindings(s scanner) findings { return findings{s, map[string]Change{}, newHostSets()} }

func (f findings) add(path string, hosts []string) {
	shown := f.scanner.Shown(f.scanner.withoutSecret(path))
	change, known := f.changes[shown]
	if known {
		set := f.sets.union(f.sets.number(change.Hosts), f.sets.number(hosts))
		hosts = hostsOf(f.sets.sets, set)
	} else {
		digest := disk.Content(path)
		change.Digest = disk.Text(digest + disk.Executable(path) + disk.Link(path))
		switch digest {
		case disk.Missing:
			change.Why = WhyMissing
		case disk.Unreadable, disk.Dir:
			if err := disk.ReadError(path); err != nil {
				change.Why = "it cannot be read: " + err.Error()
			}
		}
	}
	change.Hosts = hosts
	f.changes[shown] = change
}

func (f findings) list() []Change {
	var changes []Change
	for _, path := range sortedKeys(f.changes) {
		change := f.changes[path]
		change.Path = path
		changes = append(changes, change)
	}
	return changes
}

// comparison compares a record with the files that are there now.
type comparison struct {
	record
	scanner
	secretDirs []string
	found      findings
}

// differing is Differing, and what cannot be read: nothing shows that it is the same.
func differing(earlier, now digests) []string {
	keys := fingerprint.Differing(earlier, now)
	for key, digest := range now {
		if digest == disk.Unreadable {
			keys = append(keys, key)
		}
	}
	return keys
}

// inSecretDir tells whether a path that the record does not have is left to the digest of a SecretDir. Its name
// may hold a secret.
func (c *comparison) inSecretDir(path string, inRecord bool) bool {
	return !inRecord && paths.WithinAny(path, c.secretDirs)
}

func (c *comparison) compareNamed() {
	now := c.digestNamed()
	for _, key := range differing(c.Named, now) {
		_, inRecord := c.Named[key]
		switch path := c.namedPath(key); {
		case path == "":
			c.found.changes[inputOf(key)] = Change{Digest: now[key]}
		case c.decide(path) != never && !c.inSecretDir(path, inRecord):
			c.found.add(path, nil)
		}
	}
}

func (c *comparison) compareWatched() {
	for pattern, now := range c.digestWatched() {
		earlier, isRecorded := c.Watched[pattern]
		if !isRecorded && c.WatchIsNew {
			continue
		}
		for _, path := range differing(earlier, now) {
			_, inRecord := earlier[path]
			verdict := c.decide(path)
			isAsLeft := verdict == ifEditedAndRead && (now[path] == disk.Missing || now[path] == c.Paths[path].Content)
			if verdict != never && !isAsLeft && !c.inSecretDir(path, inRecord) {
				c.found.add(path, nil)
			}
		}
	}
}

func (c *comparison) comparePaths() {
	// A fresh checkout lacks the directories that hold nothing but what the run wrote.
	holdsWritten := map[string]bool{}
	for path, entry := range c.Paths {
		for dir := path; entry.Written && dir != "/"; {
			dir = filepath.Dir(dir)
			holdsWritten[dir] = true
		}
	}
	for path, entry := range c.Paths {
		isRunsOwn := entry.Written || holdsWritten[path]
		isOnlyOutput := entry.Written && !entry.Read
		if isOnlyOutput || isRunsOwn && c.IsTemporary(path) {
			continue
		}
		now, hosts := entry.now(path), hostsOf(c.HostSets, entry.Hosts)
		isUnreadable := now.Kind == disk.Unreadable || now.Content == disk.Unreadable
		onlyDirCameOrWent := now.Link == entry.Link && isDirOrMissing(now) && isDirOrMissing(entry)
		switch {
		case now == entry && !isUnreadable, c.decide(path) == never:
		case now.Kind == disk.Missing && isRunsOwn:
		case onlyDirCameOrWent && c.isOnlyInRole(path):
			// git keeps no empty directory, and the role's files count by themselves.
		case onlyDirCameOrWent && entry.Kind == disk.Missing:
			c.addNew(path, hosts)
		default:
			c.found.add(path, hosts)
		}
	}
}

func isDirOrMissing(e Entry) bool { return e.Kind == disk.Dir || e.Kind == disk.Missing }

// isOnlyInRole tells whether a path is inside a role, and is not an entry of a directory that was listed or copied.
func (c *comparison) isOnlyInRole(path string) (inRole bool) {
	for _, dir := range c.Dirs {
		switch {
		case path == dir.Path || !dir.covers(path):
		case dir.Use == job.UseRole:
			inRole = inRole || paths.IsRoleContent(dir.Path, path)
		case dir.Pattern == "":
			return false
		}
	}
	return inRole
}

// addNew reports a path that was not there. A directory is reported by its files, so that the table and ignore_files
// can decide on each.
func (c *comparison) addNew(root string, hosts []string) {
	for path := range disk.Walk(root, c.isUnrecorded) {
		entry, inRecord := c.Paths[path]
		if !entry.Written && c.decide(path) != never && !c.inSecretDir(path, inRecord) {
			c.found.add(path, hosts)
		}
	}
}

func (c *comparison) compareDirs() {
	for _, dir := range c.Dirs {
		hosts := hostsOf(c.HostSets, dir.Hosts)
		entries, err := dir.entries()
		if err != nil {
			c.found.add(dir.Path, hosts)
		}
		for _, path := range entries {
			if _, inRecord := c.Paths[path]; !inRecord && c.decide(path) == counts && !c.HoldsOwnDir(path) {
				c.addNew(path, hosts)
			}
		}
	}
}
