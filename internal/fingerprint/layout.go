package fingerprint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
)

// Layout is where a run's files are in this checkout. Its paths and patterns are absolute.
type Layout struct {
	// Root is Terraform's directory.
	Root, LogDir string
	// PlaybookDir is the directory from which files are named in state.
	PlaybookDir, WorkingDir string
	// InputPaths holds the files and directories that inputs name, by input. They count by content, wherever they are.
	InputPaths map[string]string
	// Inventories lists the keys of InputPaths that are inventory sources.
	Inventories []string
	// Content stands for the playbook when that is no file.
	Content       string
	Watch, Ignore []string
	// Excluded are files and directories that never count: keys, passwords, and the provider's own.
	Excluded []string
	// Secrets are values that state must not hold, not even within a path.
	Secrets []string
}

// project answers questions about the paths of a Layout.
type project struct {
	Layout
	// dir is the directory that a second checkout would hold a copy of.
	dir, home string
	secrets   spellings
}

func (l Layout) project() project {
	p := project{Layout: l, dir: l.Root, secrets: spellingsOf(l.Secrets)}
	p.home, _ = os.UserHomeDir() // Without one, no file is in it.
	for _, dir := range []string{l.PlaybookDir, l.WorkingDir} {
		for !filestate.Within(dir, p.dir) {
			p.dir = filepath.Dir(p.dir)
		}
	}
	for dir := p.dir; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && dir != p.home {
			p.dir = dir
			break
		}
	}
	// Outside a repository, "../roles" is still the project's.
	if _, err := os.Lstat(filepath.Join(p.dir, ".git")); err != nil {
		p.dir = filepath.Dir(p.dir)
	}
	return p
}

// ownDirs are the directories that the configuration itself names.
func (l Layout) ownDirs() []string { return []string{l.Root, l.PlaybookDir, l.WorkingDir} }

// holdsProject tells whether a path is one of the configuration's own directories, or above one.
func (l Layout) holdsProject(path string) bool {
	return slices.ContainsFunc(l.ownDirs(), func(dir string) bool { return filestate.Within(dir, path) })
}

// contains tells whether a path is the project's. Neither the root directory nor the home directory is a project.
func (p project) contains(path string) bool {
	return slices.ContainsFunc([]string{p.dir, p.Root, p.PlaybookDir, p.WorkingDir}, func(dir string) bool {
		return dir != "/" && dir != p.home && filestate.Within(path, dir)
	})
}

// key names a path in state: from the playbook's directory if it is the project's, and otherwise as it is.
func (p project) key(path string) string { return p.from(p.PlaybookDir, path) }

// shown names a path as the user would write it.
func (p project) shown(path string) string { return p.from(p.Root, path) }

func (p project) from(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filestate.Within(path, p.dir) {
		return relative
	}
	return path
}

func (p project) path(key string) string { return absolute(p.PlaybookDir, key) }

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func each(items []string, convert func(string) string) []string {
	var converted []string
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// namedRoots returns what an input names. An inventory file brings the variables beside it.
func (l Layout) namedRoots(input string) []string {
	path := l.InputPaths[input]
	if slices.Contains(l.Inventories, input) && filestate.Kind(path) == filestate.File {
		return []string{path, filepath.Join(path, "../group_vars"), filepath.Join(path, "../host_vars")}
	}
	return []string{path}
}

// digestNamed digests the files that inputs name. files yields those at or under a path.
func (l Layout) digestNamed(files func(root string) []string) Digests {
	digests := Digests{}
	if l.InputPaths["playbook"] == "" {
		digests["playbook"] = filestate.Text(l.Content)
	}
	for input, path := range l.InputPaths {
		for _, root := range l.namedRoots(input) {
			found := []string{root}
			if kind := filestate.Kind(root); kind == filestate.Dir || kind == filestate.Missing {
				found = files(root)
			}
			for _, file := range found {
				rest, _ := filepath.Rel(path, file) // Both are absolute.
				digests[strings.TrimSuffix(input+"/"+rest, "/.")] = filestate.Content(file)
			}
		}
	}
	return digests
}

// namedPath returns the file that a key of the named digests stands for, or "" if its input names none now.
func (l Layout) namedPath(key string) string {
	input, rest, _ := strings.Cut(key, "/")
	if l.InputPaths[input] == "" {
		return ""
	}
	return filepath.Join(l.InputPaths[input], rest)
}

// inputOf names the input of such a key.
func inputOf(key string) string {
	input, _, _ := strings.Cut(key, "/")
	if input == "playbook" {
		return "playbook_content"
	}
	return input
}

// digestWatched digests the matches of each watch pattern, and the files in the directories that match.
func (p project) digestWatched(files func(root string) []string) map[string]Digests {
	watched := map[string]Digests{}
	for _, pattern := range p.Watch {
		digests := Digests{}
		for _, match := range glob(pattern) {
			for _, file := range files(match) {
				digests[p.key(file)] = filestate.Content(file)
			}
		}
		watched[p.key(pattern)] = digests
	}
	return watched
}

func glob(pattern string) []string {
	base, rest := splitPattern(pattern)
	if rest == "" {
		return []string{base}
	}
	// The only errors are of a bad pattern, which the schema refuses.
	matches, _ := doublestar.Glob(os.DirFS(base), rest, doublestar.WithNoFollow())
	matches = slices.DeleteFunc(matches, func(match string) bool {
		return slices.ContainsFunc(strings.Split(match, "/"), filestate.IsToolFile)
	})
	return each(matches, func(match string) string { return filepath.Join(base, match) })
}

// matcher returns a test of whether a path matches one of the patterns, or is in a directory that does.
func matcher(patterns []string) func(path string) bool {
	bases, rests := make([]string, len(patterns)), make([]string, len(patterns))
	for i, pattern := range patterns {
		bases[i], rests[i] = splitPattern(pattern)
	}
	return func(path string) bool {
		for i, base := range bases {
			if filestate.Within(path, base) &&
				(rests[i] == "" || matchesAny(strings.TrimPrefix(path[len(base):], "/"), rests[i], rests[i]+"/**")) {
				return true
			}
		}
		return false
	}
}

// splitPattern parts the longest start of a pattern that is a path from the rest.
// A directory whose own name holds brackets is then no pattern.
func splitPattern(pattern string) (base, rest string) {
	for base = pattern; ; base = filepath.Dir(base) {
		target, err := filepath.EvalSymlinks(base)
		if err != nil && base != "/" {
			continue
		}
		if base == pattern {
			return base, ""
		}
		return target, strings.TrimPrefix(pattern[len(base):], "/")
	}
}

func matchesAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}
