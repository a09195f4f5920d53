package fingerprint

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// MaxFiles is the most files that one run may depend on.
const MaxFiles = 100000

// isLitter tells whether tools leave a file or folder of this name wherever they work.
func isLitter(name string) bool {
	return slices.Contains([]string{".git", ".hg", ".svn", ".terraform", "__pycache__", ".DS_Store"}, name) ||
		strings.HasSuffix(name, "~") || strings.HasPrefix(name, ".#") || name[0] == '.' && strings.HasPrefix(filepath.Ext(name), ".sw")
}

// isAboutRole tells whether an entry at the top of a role is its documentation, its tests or its tooling.
func isAboutRole(name string) bool {
	return name[0] == '.' || matchesAny(strings.ToLower(name),
		"readme*", "license*", "licence*", "copying*", "changelog*", "*.md", "*.rst", "doc", "docs", "test", "tests", "molecule")
}

// walk visits the files at or under a path, through links, until it has seen more than MaxFiles.
func (s scanner) walk(path string, role bool, visit func(path string)) {
	budget := MaxFiles + 1
	var descend func(path string, ancestors []os.FileInfo)
	descend = func(path string, ancestors []os.FileInfo) {
		info, err := os.Stat(path)
		switch {
		case err != nil || budget == 0 || s.excluded(path):
		case !info.IsDir():
			budget--
			visit(path)
		case !slices.ContainsFunc(ancestors, func(a os.FileInfo) bool { return os.SameFile(a, info) }):
			for _, name := range names(path) {
				// Galaxy writes the time of installation into a role.
				if (!role || len(ancestors) > 0 || !isAboutRole(name)) && name != ".galaxy_install_info" {
					descend(filepath.Join(path, name), append(ancestors, info))
				}
			}
		}
	}
	descend(path, nil)
}

func names(dir string) []string {
	entries, _ := os.ReadDir(dir) // What cannot be listed has no entries for Ansible either.
	var names []string
	for _, entry := range entries {
		if !isLitter(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// glob visits the files that match a pattern, and those in the folders that do.
func (s scanner) glob(pattern string, visit func(path string)) {
	base, rest := splitPattern(pattern)
	if rest == "" {
		s.walk(base, false, visit)
		return
	}
	// The only errors are of a bad pattern, which the schema refuses.
	_ = doublestar.GlobWalk(os.DirFS(base), rest, func(match string, _ fs.DirEntry) error {
		if !slices.ContainsFunc(strings.Split(match, "/"), isLitter) {
			s.walk(filepath.Join(base, match), false, visit)
		}
		return nil
	}, doublestar.WithNoFollow())
}

// scan digests what the sources cover now.
func (s scanner) scan(sources map[job.Use][]string, skip map[string]bool) Digests {
	digests := Digests{}
	byContent := func(path string) {
		if key := s.key(path); !skip[path] && !s.excluded(path) && len(digests[key]) <= len(present) {
			digests[key] = ofFile(path)
		}
	}
	byName := func(path string) {
		if key := s.key(path); !skip[path] && !s.excluded(path) && digests[key] == absent {
			digests[key] = present
		}
	}
	for _, use := range []job.Use{job.UseRead, job.UseMissing, job.UseTree, job.UseRole, job.UseListed, job.UseGlob} {
		for _, key := range sources[use] {
			switch path := s.path(key); use {
			case job.UseRead, job.UseMissing:
				byContent(path)
			case job.UseTree, job.UseRole:
				s.walk(path, use == job.UseRole, byContent)
			case job.UseListed:
				for _, name := range names(path) {
					byName(filepath.Join(path, name))
				}
			case job.UseGlob:
				base, rest := splitPattern(path)
				// Python's patterns have no braces or escapes, and negate a class with !.
				matches, _ := fs.Glob(os.DirFS(base), strings.NewReplacer(`\`, `\\`, "[!", "[^").Replace(filepath.Join(".", rest)))
				for _, match := range matches {
					if !isLitter(filepath.Base(match)) {
						byName(filepath.Join(base, match))
					}
				}
			}
		}
	}
	return digests
}
