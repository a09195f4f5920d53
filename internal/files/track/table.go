package track

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// verdict is whether a change to a path reruns the playbook.
type verdict int

const (
	never verdict = iota
	// always is by the content that the run began with or, if it wrote the file, left.
	always
	// ifEditedAndRead is for what the run wrote: unchanged or missing, it reruns nothing.
	ifEditedAndRead
	counts
)

// table decides which files count. The first row that applies does, and the guide to reruns prints the rows.
// ignore_files comes before them all, in NotIgnored, so that a plan can apply it to what a refresh has found.
// What a run only came across is not recorded in the first place: see recorder.dropIncidental.
var table = []struct {
	paths   string
	applies func(s scanner, path string) bool
	verdict verdict
}{
	{"Login keys, password files, this configuration's state and plans, logs and caches", scanner.isPrivate, never},
	{"Files that an argument names", scanner.isNamed, always},
	{"Files that the run made or changed", scanner.isWritten, ifEditedAndRead},
	{"Tools, and their files", scanner.isTools, never},
	{"Everything else that the run used", func(scanner, string) bool { return true }, counts},
}

// scanner applies the table to a project, with what is remembered of a run.
type scanner struct {
	Layout
	secrets secret.InNames
	entries map[string]Entry
	// private holds the paths of the first row that are known by their place.
	private []string
	// named holds what arguments name, and namedDirs the directories among it whose files are variables or hosts.
	named        map[string]bool
	namedDirs    []string
	isUnrecorded func(path string) bool
}

func (r record) scanner(layout Layout) scanner {
	s := scanner{
		Layout: layout, secrets: secret.ForNames(layout.Secrets), entries: r.Paths, named: map[string]bool{},
		isUnrecorded: paths.Matcher(r.Unrecorded),
	}
	// A fact cache may be set to a directory that holds the project.
	s.private = slices.DeleteFunc(slices.Concat(layout.Excluded, r.Never), layout.HoldsOwnDir)
	for input := range layout.InputPaths {
		for i, root := range layout.namedRoots(input) {
			// Ansible may know a file by its link's target.
			for _, path := range []string{root, paths.Resolve(root)} {
				if i > 0 || disk.Kind(path) == disk.Dir {
					s.namedDirs = append(s.namedDirs, path)
				} else {
					s.named[path] = true
				}
			}
		}
	}
	for _, path := range layout.Watch {
		s.named[path] = s.named[path] || disk.Kind(path) != disk.Dir
	}
	return s
}

func (s scanner) decide(path string) verdict {
	for _, row := range table {
		if row.applies(s, path) {
			return row.verdict
		}
	}
	return counts
}

// files yields the files at or under a path that an argument names, but for those that never count.
// Such a directory may be Terraform's own, and an edit to the configuration is no change to the run's files.
func (s scanner) files(root string) iter.Seq[string] {
	all := disk.Files(root, func(path string) bool {
		return s.decide(path) == never || !s.named[path] && s.TerraformFile(path) == paths.Configuration
	})
	return func(yield func(string) bool) {
		for path := range all {
			if disk.Kind(path) != disk.Missing && !yield(path) {
				return
			}
		}
	}
}

func (s scanner) isPrivate(path string) bool {
	isLog := filepath.Dir(path) == s.LogDir && strings.HasSuffix(path, ".log")
	return isLog || paths.WithinAny(path, s.private) || s.IsOwnStateOrPlan(path, s.ID) ||
		!s.named[path] && s.isUnrecorded(path)
}

func (s scanner) isNamed(path string) bool {
	return s.named[path] || paths.WithinAny(path, s.namedDirs) && s.TerraformFile(path) == paths.NotTerraforms
}

func (s scanner) isWritten(path string) bool { return s.entries[path].Written }

// isTools tells whether a path is a file that some tool keeps for itself, and that the run did not read.
// Terragrunt's differ in every checkout, so they do not count even if the run copied them along with their directory.
func (s scanner) isTools(path string) bool {
	name := filepath.Base(path)
	if s.entries[path].Content != "" {
		return paths.IsTerragrunts(name)
	}
	kind := s.TerraformFile(path)
	return paths.IsToolFile(name) || kind == paths.State || kind == paths.Plan
}

// NotIgnored drops the changes that ignore_files or ignore_vars matches. It goes by their names alone.
func NotIgnored(changes []Change, layout Layout) []Change {
	isIgnored := paths.Matcher(layout.Ignore)
	return slices.DeleteFunc(slices.Clone(changes), func(change Change) bool {
		if change.Variable != "" {
			return slices.Contains(layout.Environment.Ignored, change.Variable)
		}
		return isIgnored(layout.FromShown(change.Path))
	})
}
