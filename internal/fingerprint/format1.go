package fingerprint

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// format1 is what the first release remembered of a run's files. It is compared by that release's rules, so that an
// upgrade reruns nothing and goes on noticing what it noticed. The next run replaces it.
type format1 struct {
	// Sources holds paths by their use: "read", "missing", "tree", "role", "listed", "glob" or "written".
	Sources map[string][]string `json:"sources,omitempty"`
	// Covered holds the files that they covered.
	Covered Digests `json:"learnt,omitempty"`
}

// format1Exists is that format's digest of a path whose content does not count.
const format1Exists = "+"

type format1Scanner struct {
	project
	written []string
}

func (f Files) format1Scanner(layout Layout) format1Scanner {
	p := layout.project()
	return format1Scanner{p, each(f.Sources["written"], p.path)}
}

func (f Files) format1Changed(layout Layout) []Change {
	s := f.format1Scanner(layout)
	found := newFindings(s.project)
	add := func(path string) {
		if !s.excluded(path) {
			found.add(path, nil)
		}
	}
	named, isNamed := layout.digestNamed(s.files), map[string]bool{}
	for key := range named {
		isNamed[s.namedPath(key)], isNamed[filestate.Resolve(s.namedPath(key))] = true, true
	}
	for _, key := range Differing(f.Named, named) {
		if path := s.namedPath(key); path != "" {
			add(path)
		} else {
			found.changes[inputOf(key)] = Change{Digest: named[key]}
		}
	}
	for _, key := range Differing(f.Covered, s.scan(f.Sources)) {
		if !isNamed[s.path(key)] {
			add(s.path(key))
		}
	}
	for pattern, now := range s.watched() {
		if earlier, ok := f.Watched[pattern]; ok {
			for _, key := range Differing(earlier, now) {
				add(s.path(key))
			}
		}
	}
	return found.list()
}

// upgraded returns a record in today's format with the same paths, for a run that has to keep them.
func (f Files) upgraded(layout Layout) Files {
	if f.Format != 0 {
		return f
	}
	p := layout.project()
	next := Files{Format: format, Paths: map[string]Entry{}, WorkingDir: p.key(layout.WorkingDir)}
	for key, digest := range f.Covered {
		switch digest {
		case filestate.Missing:
			next.Paths[key] = Entry{}
		case format1Exists:
			next.Paths[key] = Entry{}.now(p.path(key))
		default:
			next.Paths[key] = Entry{Kind: filestate.File, Content: digest}
		}
	}
	for source, use := range map[string]job.Use{"tree": job.UseTree, "role": job.UseRole, "listed": job.UseListed} {
		for _, key := range f.Sources[source] {
			next.Dirs = append(next.Dirs, Dir{Use: use, Path: key})
		}
	}
	for _, key := range f.Sources["glob"] {
		next.Dirs = append(next.Dirs, Dir{Use: job.UseListed, Path: filepath.Dir(key), Pattern: filepath.Base(key)})
	}
	for _, key := range f.Sources["written"] {
		// That format took a whole directory for the run's, with the inputs in it. Only a file is certain.
		if filestate.Kind(p.path(key)) == filestate.File {
			next.Paths[key] = written(filestate.Content(p.path(key)), false)
		}
	}
	return next
}

func (s format1Scanner) excluded(path string) bool {
	name, dir := filepath.Base(path), filepath.Dir(path)
	return filestate.WithinAny(path, s.Excluded) || filestate.WithinAny(path, s.written) || s.isTerraforms(path) ||
		dir == s.LogDir && strings.HasSuffix(name, ".log") || strings.Contains(name, ".tfstate") ||
		(dir == s.Root || dir == s.PlaybookDir) && strings.Contains(name, "tfplan")
}

// isFormat1ToolFile takes more names for an editor's swap files than IsToolFile does, such as .swcrc.
func isFormat1ToolFile(path string) bool {
	name := filepath.Base(path)
	return filestate.IsToolFile(name) || name[0] == '.' && strings.HasPrefix(filepath.Ext(name), ".sw")
}

func (s format1Scanner) files(root string) []string { return s.walk(root, false) }

func (s format1Scanner) walk(root string, isRole bool) []string {
	files := slices.Collect(filestate.Walk(root, func(path string) bool {
		return s.excluded(path) || path != root && isFormat1ToolFile(path) ||
			isRole && filepath.Dir(path) == root && filestate.IsRoleDocumentation(filepath.Base(path))
	}))
	return slices.DeleteFunc(files, func(path string) bool {
		kind := filestate.Kind(path)
		return kind != filestate.File && kind != filestate.Other
	})
}

func (s format1Scanner) watched() map[string]Digests {
	return s.digestWatched(func(match string) []string {
		if isFormat1ToolFile(match) && !slices.Contains(s.Watch, match) {
			return nil
		}
		return s.files(match)
	})
}

// scan digests what the sources cover now.
func (s format1Scanner) scan(sources map[string][]string) Digests {
	var byName, byContent []string
	for _, dir := range each(sources["listed"], s.path) {
		names, _ := filestate.Names(dir) // What cannot be listed has no entries for Ansible either.
		byName = append(byName, each(names, func(name string) string { return filepath.Join(dir, name) })...)
	}
	for _, pattern := range each(sources["glob"], s.path) {
		base, rest := splitPattern(pattern)
		// Python's patterns have no braces or escapes, and negate a class with !.
		matches, _ := fs.Glob(os.DirFS(base), strings.NewReplacer(`\`, `\\`, "[!", "[^").Replace(filepath.Join(".", rest)))
		byName = append(byName, each(matches, func(match string) string { return filepath.Join(base, match) })...)
	}
	byContent = each(slices.Concat(sources["read"], sources["missing"]), s.path)
	for _, source := range []string{"tree", "role"} {
		for _, root := range each(sources[source], s.path) {
			byContent = append(byContent, s.walk(root, source == "role")...)
		}
	}

	digests := Digests{}
	for _, path := range slices.DeleteFunc(byName, isFormat1ToolFile) {
		digests[s.key(path)] = format1Exists
	}
	for _, path := range byContent {
		switch digest := filestate.Content(path); digest {
		case filestate.Dir, filestate.Other:
			digests[s.key(path)] = format1Exists
		default:
			digests[s.key(path)] = digest
		}
	}
	return digests
}
