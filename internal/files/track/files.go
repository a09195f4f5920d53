// Package track keeps a record of the files and environment variables that a run depended on, and tells which of them
// have changed since. It decides which count.
package track

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/fingerprint"
)

// record is what a run's files were when it used them. Its paths are absolute: Files is its form in state.
type record struct {
	// Named holds the files that inputs name, by input: "playbook", "var_files[0]", "inventory_files[0]/hosts".
	Named digests `json:"named,omitempty"`
	// Watched holds the matches of each pattern.
	Watched map[string]digests `json:"watched,omitempty"`

	// Paths holds what the run learned of each path that it used, and what it wrote.
	Paths map[string]Entry `json:"paths,omitempty"`
	Dirs  []Dir            `json:"dirs,omitempty"`
	// SecretDirs holds the directories in which the run used a path that holds a secret.
	SecretDirs map[string]SecretDir `json:"sealed,omitempty"`
	// HostSets holds each set of hosts once, however many paths it depends on.
	HostSets [][]string `json:"host_sets,omitempty"`

	// Never holds the keys, passwords, logs and caches that Ansible's configuration names.
	Never []string `json:"never,omitempty"`
	// Unrecorded holds the patterns of ignore_files whose files were too many to record.
	Unrecorded []string `json:"unrecorded,omitempty"`
	WorkingDir string   `json:"working_dir,omitempty"`

	// Variables holds the environment variables that the run depended on.
	Variables digests `json:"variables,omitempty"`
	Salt      string  `json:"salt,omitempty"`
}

type digests = fingerprint.Digests

// Entry holds the answers that a run got about a path, as digests from package disk.
// All but Kind are empty if the run did not ask.
type Entry struct {
	Kind       string `json:"kind,omitempty"`
	Content    string `json:"content,omitempty"`
	Executable string `json:"executable,omitempty"`
	Link       string `json:"link,omitempty"`
	// Written says that a run made or changed it. Content is then what the run left, and Read says that it used that.
	Written bool    `json:"written,omitempty"`
	Read    bool    `json:"read,omitempty"`
	Hosts   hostSet `json:"hosts,omitempty"`
}

// Dir is a directory in which a new entry counts.
type Dir struct {
	Use     job.Use `json:"use"`
	Path    string  `json:"path"`
	Pattern string  `json:"pattern,omitempty"`
	Hosts   hostSet `json:"hosts,omitempty"`
}

// entries returns the paths that the use of the directory would cover now.
func (d Dir) entries() ([]string, error) {
	switch d.Use {
	case job.UseRole:
		return slices.Collect(disk.RoleFiles(d.Path)), nil
	case job.UseTree:
		return slices.Collect(disk.Walk(d.Path, nil)), nil
	}
	names, err := disk.Names(d.Path)
	names = slices.DeleteFunc(names, func(name string) bool { return !paths.MatchesInPython(d.Pattern, name) })
	return each(names, func(name string) string { return filepath.Join(d.Path, name) }), err
}

// covers tells whether a path is in a role or a tree, or is an entry of a listed directory.
func (d Dir) covers(path string) bool {
	return filepath.Dir(path) == d.Path || d.Use != job.UseListed && paths.Within(path, d.Path)
}

// now asks the same questions again.
func (e Entry) now(path string) Entry {
	if e.Link != "" {
		e.Link = disk.Link(path)
	}
	if e.Content != "" {
		e.Content = content(path)
	}
	if isDigest := len(e.Content) == digestLength; isDigest {
		e.Kind = disk.File
	} else {
		e.Kind = disk.Kind(path)
	}
	if e.Kind != disk.File {
		e.Content, e.Executable = "", ""
	}
	if e.Executable != "" {
		e.Executable = disk.Executable(path)
	}
	return e
}

// digestLength keeps 66 bits of the digest of a file's content. Those digests are most of a large record.
const digestLength = 11

func shorten(digest string) string { return digest[:min(len(digest), digestLength)] }

func content(path string) string { return shorten(disk.Content(path)) }

// Started is the record of a run that is about to start.
type Started struct {
	layout Layout
	record record
}

// Before digests the files that are known before a run. Digested after it, they could hide an edit made meanwhile.
func Before(layout Layout) (Started, error) {
	r := record{WorkingDir: layout.Working}
	if err := r.fitLimit(layout); err != nil {
		return Started{}, err
	}
	s := r.scanner(layout)
	r.Named, r.Watched = s.digestNamed(), s.digestWatched()
	return Started{layout, r}, nil
}

// Rebased takes up a configuration that calls for no run: new watch patterns, and the lack of old ones.
func (f Files) Rebased(layout Layout) (Files, error) {
	r := f.open(layout)
	if err := r.fitLimit(layout); err != nil {
		return f, err
	}
	r.Watched = rebased(r.Watched, r.scanner(layout).digestWatched())
	return r.withoutSecrets(layout, nil, false).stored(layout), nil
}

// rebased returns today's patterns, each with its earlier digests if it has any.
func rebased(earlier, now map[string]digests) map[string]digests {
	now = maps.Clone(now)
	for pattern := range now {
		if files, ok := earlier[pattern]; ok {
			now[pattern] = files
		}
	}
	return now
}

// renamed returns a copy in which each path has another name.
func (r record) renamed(rename func(string) string) record {
	r.Named, r.Paths = maps.Clone(r.Named), renameKeys(r.Paths, rename)
	r.Watched = renameKeys(r.Watched, rename)
	for pattern, files := range r.Watched {
		r.Watched[pattern] = renameKeys(files, rename)
	}
	r.Dirs = slices.Clone(r.Dirs)
	for i := range r.Dirs {
		r.Dirs[i].Path = rename(r.Dirs[i].Path)
	}
	r.SecretDirs = renameKeys(r.SecretDirs, rename)
	for dir, whole := range r.SecretDirs {
		whole.Ignore = each(whole.Ignore, rename)
		r.SecretDirs[dir] = whole
	}
	r.Never, r.Unrecorded = each(r.Never, rename), each(r.Unrecorded, rename)
	r.WorkingDir = rename(r.WorkingDir)
	return r
}

func (r record) clone() record { return r.renamed(func(path string) string { return path }) }

func renameKeys[M ~map[string]V, V any](m M, rename func(string) string) M {
	renamed := make(M, len(m))
	for key, value := range m {
		renamed[rename(key)] = value
	}
	return renamed
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func sortedSet(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
