package fingerprint

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// format is that of Files. The first had no number.
const format = 2

// Files is what a run's files were when it used them. Its paths are keys: see project.key.
type Files struct {
	Format int `json:"format,omitempty"`
	// Named holds the files that inputs name, by input: "playbook", "var_files[0]", "inventory_files[0]/hosts".
	Named Digests `json:"named,omitempty"`
	// Watched holds the matches of each pattern.
	Watched map[string]Digests `json:"watched,omitempty"`

	// Paths holds what the run learned of each path that it used, and what it wrote.
	Paths map[string]Entry `json:"paths,omitempty"`
	Dirs  []Dir            `json:"dirs,omitempty"`
	// Sealed holds the directories in which the run used a path that holds a secret.
	Sealed map[string]Sealed `json:"sealed,omitempty"`
	// HostSets holds each set of hosts once, however many paths it depends on.
	HostSets [][]string `json:"host_sets,omitempty"`

	// Never holds the keys, passwords, logs and caches that Ansible's configuration names, and Configured the
	// directories that it has Ansible search.
	Never      []string `json:"never,omitempty"`
	Configured []string `json:"configured,omitempty"`
	WorkingDir string   `json:"working_dir,omitempty"`

	format1
}

// Entry holds the answers that a run got about a path, as digests from package filestate.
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
func (d Dir) entries(root string) ([]string, error) {
	switch d.Use {
	case job.UseRole:
		return slices.Collect(filestate.WalkRole(root)), nil
	case job.UseTree:
		return slices.Collect(filestate.Walk(root, nil)), nil
	}
	names, err := filestate.Names(root)
	names = slices.DeleteFunc(names, func(name string) bool { return !filestate.Matches(d.Pattern, name) })
	return each(names, func(name string) string { return filepath.Join(root, name) }), err
}

// now asks the same questions again.
func (e Entry) now(path string) Entry {
	ask := func(earlier string, digest func(string) string) string {
		if earlier == "" {
			return ""
		}
		return digest(path)
	}
	e.Kind, e.Link = filestate.Kind(path), ask(e.Link, filestate.Link)
	if e.Kind != filestate.File {
		e.Content, e.Executable = "", ""
	}
	e.Content, e.Executable = ask(e.Content, filestate.Content), ask(e.Executable, filestate.Executable)
	return e
}

// Before digests the files that are known before a run. Digested after it, they could hide an edit made meanwhile.
func Before(layout Layout) Files {
	s := Files{}.scanner(layout)
	return Files{
		Format: format, Named: layout.digestNamed(s.files), Watched: s.digestWatched(s.files),
		WorkingDir: s.key(layout.WorkingDir),
	}
}

// Rebased takes up a configuration that calls for no run: new watch patterns, the lack of old ones, and another
// working directory.
func (f Files) Rebased(layout Layout) Files {
	if f.Format == 0 {
		f.Watched = rebased(f.Watched, f.format1Scanner(layout).watched())
		return f
	}
	f = f.inWorkingDir(layout)
	s := f.scanner(layout)
	f.Watched = rebased(f.Watched, s.digestWatched(s.files))
	return f.withoutSecrets(layout, nil, false)
}

func rebased(earlier, now map[string]Digests) map[string]Digests {
	for pattern := range now {
		if digests, ok := earlier[pattern]; ok {
			now[pattern] = digests
		}
	}
	return now
}

func (f Files) clone() Files {
	f.Named, f.Watched = maps.Clone(f.Named), maps.Clone(f.Watched)
	f.Paths, f.Sealed = maps.Clone(f.Paths), maps.Clone(f.Sealed)
	for pattern, digests := range f.Watched {
		f.Watched[pattern] = maps.Clone(digests)
	}
	return f
}
