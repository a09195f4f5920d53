package fingerprint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Layout is where a run's files are in this checkout. Its paths and patterns are absolute.
type Layout struct {
	// Root is Terraform's folder.
	Root, LogDir string
	// Anchor is the playbook's folder, from which files are named in state.
	Anchor, WorkingDir string
	// Named holds the files and folders that inputs name, by input. They count by content, wherever they are.
	Named map[string]string
	// Inventories lists the keys of Named that are inventory sources.
	Inventories []string
	// Content is the playbook, when it is inline.
	Content       string
	Watch, Ignore []string
	// Excluded are files and folders that never count: keys, passwords and caches.
	Excluded []string
}

// scanner answers questions about the paths of a Layout.
type scanner struct {
	Layout
	// project is the folder that a second checkout would hold a copy of.
	project string
	home    string
	written map[string]bool
}

func (l Layout) scanner(written []string) scanner {
	s := scanner{Layout: l, project: l.Root, written: map[string]bool{}}
	s.home, _ = os.UserHomeDir() // Without one, no file is in it.
	for _, dir := range []string{l.Anchor, l.WorkingDir} {
		for !within(dir, s.project) {
			s.project = filepath.Dir(s.project)
		}
	}
	for dir := s.project; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && dir != s.home {
			s.project = dir
			break
		}
	}
	// Outside a repository, "../roles" is still the project's.
	if _, err := os.Lstat(filepath.Join(s.project, ".git")); err != nil {
		s.project = filepath.Dir(s.project)
	}
	for _, key := range written {
		s.written[s.path(key)] = true
	}
	return s
}

func within(path, dir string) bool {
	return dir == "/" || path == dir || strings.HasPrefix(path, dir) && path[len(dir)] == '/'
}

// own tells whether a path is in one of the folders that the configuration itself names.
func (s scanner) own(path string) bool {
	return slices.ContainsFunc([]string{s.Root, s.Anchor, s.WorkingDir}, func(dir string) bool {
		return dir != "/" && dir != s.home && within(path, dir)
	})
}

// key names a path in state: from the playbook's folder if it is the project's, and otherwise as it is.
func (s scanner) key(path string) string {
	if key, err := filepath.Rel(s.Anchor, path); err == nil && within(path, s.project) {
		return key
	}
	return path
}

func (s scanner) path(key string) string {
	if filepath.IsAbs(key) {
		return key
	}
	return filepath.Join(s.Anchor, key)
}

// shown names a path as the user would write it.
func (s scanner) shown(path string) string {
	if shown, err := filepath.Rel(s.Root, path); err == nil && within(path, s.project) {
		return shown
	}
	return path
}

var systemDirs = []string{"/bin", "/dev", "/etc", "/lib", "/lib64", "/nix", "/private/etc", "/proc", "/run", "/sbin", "/sys", "/usr", "/Library", "/System"}

// machines tells whether a path belongs to this machine's set-up, and not to the project.
func (s scanner) machines(path string) bool {
	if s.own(path) || s.project != "/" && s.project != s.home && within(path, s.project) {
		return false
	}
	return s.home != "" && strings.HasPrefix(path, s.home+"/.") || strings.Contains(path, "/site-packages/") ||
		slices.ContainsFunc(systemDirs, func(dir string) bool { return within(path, dir) })
}

// excluded tells whether a path never counts, whoever names it.
func (s scanner) excluded(path string) bool {
	name, dir := filepath.Base(path), filepath.Dir(path)
	switch {
	case slices.ContainsFunc(s.Excluded, func(excluded string) bool { return within(path, excluded) }):
		return true
	case dir == s.LogDir && strings.HasSuffix(name, ".log"), strings.Contains(name, ".tfstate"), name == ".terraform.lock.hcl":
		return true
	case (dir == s.Root || dir == s.Anchor) && matchesAny(name, "*.tf", "*.tf.json", "*.tofu", "*.tfvars", "*.tfvars.json", "*tfplan*"):
		return true
	}
	for ; len(s.written) > 0 && path != "/"; path = filepath.Dir(path) {
		if s.written[path] {
			return true
		}
	}
	return false
}

func (s scanner) ignored(path string) bool {
	return slices.ContainsFunc(s.Ignore, func(pattern string) bool {
		base, rest := splitPattern(pattern)
		if rest == "" {
			return within(path, base)
		}
		return within(path, base) && matchesAny(strings.TrimPrefix(path[len(base):], "/"), rest, rest+"/**")
	})
}

// splitPattern parts the longest start of a pattern that is a path from the rest.
// A folder whose own name holds brackets is then no pattern.
func splitPattern(pattern string) (base, rest string) {
	for base = pattern; ; base = filepath.Dir(base) {
		if target, err := filepath.EvalSymlinks(base); err == nil || base == "/" {
			if rest = strings.TrimPrefix(pattern[len(base):], "/"); rest == "" {
				return base, ""
			}
			return target, rest
		}
	}
}

func matchesAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}
