package track

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
)

// Layout is where a run's files are in this checkout. Its paths and patterns are absolute.
type Layout struct {
	paths.Places
	LogDir string
	// ID is the resource's, by which its own state is known.
	ID string
	// InputPaths holds the files and directories that inputs name, by input. They count by content, wherever they are.
	InputPaths map[string]string
	// Inventories lists the keys of InputPaths that are inventory sources.
	Inventories []string
	// Content stands for the playbook when that is no file.
	Content       string
	Watch, Ignore []string
	// WatchIsNew says that the configuration has changed, so that a pattern which the record lacks may be a new one.
	WatchIsNew bool
	// Excluded are files and directories that never count: keys, passwords, and the provider's own.
	Excluded []string
	// Secrets are values that state must not hold, not even within a path.
	Secrets     []string
	Environment Environment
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
	if slices.Contains(l.Inventories, input) && disk.Kind(path) == disk.File {
		return []string{path, filepath.Join(path, "../group_vars"), filepath.Join(path, "../host_vars")}
	}
	return []string{path}
}

// namedFiles yields the files that inputs name, each with its key in the record.
func (s scanner) namedFiles(yield func(key, file string) bool) {
	for input, path := range s.InputPaths {
		for _, root := range s.namedRoots(input) {
			files := slices.Values([]string{root})
			if kind := disk.Kind(root); kind == disk.Dir || kind == disk.Missing {
				files = s.files(root)
			}
			for file := range files {
				rest, _ := filepath.Rel(path, file) // Both are absolute.
				if !yield(strings.TrimSuffix(input+"/"+rest, "/."), file) {
					return
				}
			}
		}
	}
}

func (s scanner) digestNamed() digests {
	named := digests{}
	if s.InputPaths["playbook"] == "" {
		named["playbook"] = shorten(disk.Text(s.Content))
	}
	for key, file := range s.namedFiles {
		named[key] = content(file)
	}
	return named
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

// watchedFiles yields the matches of a watch pattern, and the files in the directories that match.
func (s scanner) watchedFiles(pattern string) iter.Seq[string] {
	return func(yield func(string) bool) {
		base, _ := paths.SplitPattern(pattern)
		seen := map[string]bool{}
		for match := range paths.Glob(pattern) {
			isToolFile := slices.ContainsFunc(strings.Split(match[len(base):], "/"), paths.IsToolFile)
			if isToolFile || seen[match] {
				continue
			}
			for file := range s.files(match) {
				if !seen[file] && !yield(file) {
					return
				}
				seen[file] = true
			}
		}
	}
}

func (s scanner) digestWatched() map[string]digests {
	watched := map[string]digests{}
	for _, pattern := range s.Watch {
		watched[pattern] = digests{}
		for file := range s.watchedFiles(pattern) {
			watched[pattern][file] = content(file)
		}
	}
	return watched
}
