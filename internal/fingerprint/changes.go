package fingerprint

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// WhyMissing is the Why of a file that the last run used, and that is gone.
const WhyMissing = "it is missing"

// Change is a path that differs from what the last run used.
type Change struct {
	// Path is as the user would write it.
	Path string `json:"path"`
	// Why is empty, or says why the path counts as changed although it may not have been edited.
	Why string `json:"why,omitempty"`
	// Hosts are those that depend on the path. Nil means all.
	Hosts []string `json:"hosts,omitempty"`
	// Digest is of what the path is now.
	Digest string `json:"digest,omitempty"`
}

// Changed lists the paths that were edited, added or deleted since, in order. It does not apply ignore_files.
func (f Files) Changed(layout Layout) []Change {
	if f.Format == 0 {
		return f.format1Changed(layout)
	}
	f = f.inWorkingDir(layout)
	c := &comparison{Files: f, scanner: f.scanner(layout), found: newFindings(layout.project())}
	c.sealed = each(sortedKeys(f.Sealed), c.path)
	c.compareNamed()
	c.compareWatched()
	c.comparePaths()
	c.compareDirs()
	for key, sealed := range f.Sealed {
		if now := c.digestSealed(c.path(key), sealed); now != sealed.Digest {
			c.found.changes[c.shown(c.path(key))] = Change{Digest: now}
		}
	}
	return c.found.list()
}

// NotIgnored drops the changes that ignore_files matches. It goes by their paths alone.
func NotIgnored(changes []Change, layout Layout) []Change {
	ignored := matcher(layout.Ignore)
	return slices.DeleteFunc(slices.Clone(changes), func(change Change) bool {
		return ignored(absolute(layout.Root, change.Path))
	})
}

// findings gathers changes, by the path as it is shown.
type findings struct {
	project project
	changes map[string]Change
	sets    *hostSets
}

func newFindings(p project) findings { return findings{p, map[string]Change{}, newHostSets()} }

func (f findings) add(path string, hosts []string) {
	shown := f.project.shown(f.project.withoutSecret(path))
	change, known := f.changes[shown]
	if known {
		set := f.sets.union(f.sets.number(change.Hosts), f.sets.number(hosts))
		hosts = hostsOf(f.sets.sets, set)
	} else {
		content := filestate.Content(path)
		change.Digest = filestate.Text(content + filestate.Executable(path) + filestate.Link(path))
		if content == filestate.Missing {
			change.Why = WhyMissing
		} else if err := filestate.ReadError(path); err != nil {
			change.Why = "it cannot be read: " + err.Error()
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
	Files
	scanner
	sealed []string
	found  findings
}

// differing is Differing, and what cannot be read: nothing shows that it is the same.
func differing(earlier, now Digests) []string {
	keys := Differing(earlier, now)
	for key, digest := range now {
		if digest == filestate.Unreadable {
			keys = append(keys, key)
		}
	}
	return keys
}

// isSealed tells whether a path that the record does not have is left to the digest of a sealed directory. Its name
// may hold a secret.
func (c *comparison) isSealed(path string, inRecord bool) bool {
	return !inRecord && filestate.WithinAny(path, c.sealed)
}

func (c *comparison) compareNamed() {
	now := c.digestNamed(c.files)
	for _, key := range differing(c.Named, now) {
		_, inRecord := c.Named[key]
		switch path := c.namedPath(key); {
		case path == "":
			c.found.changes[inputOf(key)] = Change{Digest: now[key]}
		case c.decide(path) != never && !c.isSealed(path, inRecord):
			c.found.add(path, nil)
		}
	}
}

func (c *comparison) compareWatched() {
	for pattern, now := range c.digestWatched(c.files) {
		earlier, ok := c.Watched[pattern]
		if !ok {
			continue // A new pattern is no change.
		}
		for _, key := range differing(earlier, now) {
			path := c.path(key)
			_, inRecord := earlier[key]
			verdict := c.decide(path)
			isAsLeft := verdict == ifEditedAndRead && (now[key] == filestate.Missing || now[key] == c.Paths[key].Content)
			if verdict != never && !isAsLeft && !c.isSealed(path, inRecord) {
				c.found.add(path, nil)
			}
		}
	}
}

func (c *comparison) comparePaths() {
	// A fresh checkout lacks the directories that hold nothing but what the run wrote.
	holdsWritten := map[string]bool{}
	for key, entry := range c.Paths {
		for dir := filepath.Dir(c.path(key)); entry.Written && !holdsWritten[dir]; dir = filepath.Dir(dir) {
			holdsWritten[dir] = true
		}
	}
	for key, entry := range c.Paths {
		path := c.path(key)
		if entry.Written && !entry.Read || (entry.Written || holdsWritten[path]) && c.isTemporary(path) {
			continue
		}
		now, hosts := entry.now(path), hostsOf(c.HostSets, entry.Hosts)
		isUnreadable := now.Kind == filestate.Unreadable || now.Content == filestate.Unreadable
		switch {
		case now == entry && !isUnreadable, c.decide(path) == never:
		case now.Kind == filestate.Missing && (entry.Written || holdsWritten[path]):
		case now.Link == entry.Link && isDirOrMissing(now) && isDirOrMissing(entry) && c.isOnlyInRole(path):
			// git keeps no empty directory, and the role's files count by themselves.
		case now.Kind == filestate.Dir && entry.Kind == filestate.Missing && now.Link == entry.Link:
			c.addNew(path, hosts)
		default:
			c.found.add(path, hosts)
		}
	}
}

func isDirOrMissing(e Entry) bool { return e.Kind == filestate.Dir || e.Kind == filestate.Missing }

// isOnlyInRole tells whether a path is inside a role, and is not an entry of a directory that was listed or copied.
func (c *comparison) isOnlyInRole(path string) (inRole bool) {
	for _, dir := range c.Dirs {
		root := c.path(dir.Path)
		switch {
		case path == root || !filestate.Within(path, root):
		case dir.Use == job.UseRole:
			top, _, _ := strings.Cut(path[len(root)+1:], "/")
			inRole = inRole || !filestate.IsRoleDocumentation(top)
		case dir.Use == job.UseTree || filepath.Dir(path) == root && dir.Pattern == "":
			return false
		}
	}
	return inRole
}

// addNew reports a path that was not there. A directory is reported by its files, so that the table and ignore_files
// can decide on each.
func (c *comparison) addNew(root string, hosts []string) {
	for path := range filestate.Walk(root, nil) {
		entry, inRecord := c.Paths[c.key(path)]
		if !entry.Written && c.decide(path) != never && !c.isSealed(path, inRecord) {
			c.found.add(path, hosts)
		}
	}
}

func (c *comparison) compareDirs() {
	for _, dir := range c.Dirs {
		root, hosts := c.path(dir.Path), hostsOf(c.HostSets, dir.Hosts)
		paths, err := dir.entries(root)
		if err != nil {
			c.found.add(root, hosts)
		}
		for _, path := range paths {
			if _, inRecord := c.Paths[c.key(path)]; !inRecord && c.decide(path) == counts && !c.holdsProject(path) {
				c.addNew(path, hosts)
			}
		}
	}
}
