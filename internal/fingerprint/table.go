package fingerprint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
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
var table = []struct {
	paths   string
	applies func(s scanner, path string) bool
	verdict verdict
}{
	{"Key and password files, state, saved plans, logs, the fact cache and the provider's cache", scanner.isPrivate, never},
	{"Files that an argument names", scanner.isNamed, always},
	{"Files that the run made or changed", scanner.isWritten, ifEditedAndRead},
	{"Terraform's other files, unread tool files, and the machine's files", scanner.isUnrelated, never},
	{"Everything else that the run used", func(scanner, string) bool { return true }, counts},
}

// scanner applies the table to a project, with what is remembered of a run.
type scanner struct {
	project
	entries map[string]Entry
	// private holds the paths of the first row that are known by their place.
	private []string
	// named holds what arguments name, and namedDirs the directories among it whose files are variables or hosts.
	named     map[string]bool
	namedDirs []string
}

func (f Files) scanner(layout Layout) scanner {
	s := scanner{project: layout.project(), entries: f.Paths, named: map[string]bool{}}
	// A fact cache may be set to a directory that holds the project.
	s.private = slices.DeleteFunc(slices.Concat(layout.Excluded, each(f.Never, s.path)), layout.holdsProject)
	for input := range layout.InputPaths {
		for i, root := range layout.namedRoots(input) {
			// Ansible may know a file by its link's target.
			for _, path := range []string{root, filestate.Resolve(root)} {
				if i > 0 || filestate.Kind(path) == filestate.Dir {
					s.namedDirs = append(s.namedDirs, path)
				} else {
					s.named[path] = true
				}
			}
		}
	}
	for _, path := range layout.Watch {
		s.named[path] = s.named[path] || filestate.Kind(path) != filestate.Dir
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

// files returns the files at or under a path, but for those that never count.
func (s scanner) files(root string) []string {
	files := slices.Collect(filestate.Walk(root, func(path string) bool { return s.decide(path) == never }))
	return slices.DeleteFunc(files, func(path string) bool {
		kind := filestate.Kind(path)
		return kind == filestate.Missing || kind == filestate.Dir && filestate.ReadError(path) == nil
	})
}

func (s scanner) isPrivate(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	switch {
	case filestate.WithinAny(path, s.private), dir == s.LogDir && strings.HasSuffix(name, ".log"):
		return true
	case dir == s.Root && strings.HasPrefix(strings.TrimPrefix(name, "."), "terraform.tfstate"):
		return true
	case s.named[path]:
		return false // A variable file may be called anything.
	}
	return strings.Contains(name, ".tfstate") ||
		(dir == s.Root || dir == s.PlaybookDir) && (strings.Contains(name, "tfplan") || isSavedPlan(path))
}

func isSavedPlan(path string) bool {
	return !matchesAny(filepath.Ext(path), ".y*ml", ".j2", ".tf") && filestate.IsSavedPlan(path)
}

func (s scanner) isNamed(path string) bool {
	return s.named[path] || filestate.WithinAny(path, s.namedDirs) && !s.isTerraforms(path)
}

func (s scanner) isWritten(path string) bool { return s.entries[s.key(path)].Written }

func (s scanner) isUnrelated(path string) bool {
	isUnreadToolFile := filestate.IsToolFile(filepath.Base(path)) && s.entries[s.key(path)].Content == ""
	return s.isTerraforms(path) || isUnreadToolFile || s.isSystemPath(path)
}

func (l Layout) isTerraforms(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	return name == ".terraform.lock.hcl" ||
		(dir == l.Root || dir == l.PlaybookDir) && matchesAny(name, "*.tf", "*.tf.json", "*.tofu", "*.tfvars", "*.tfvars.json")
}

// isSystemPath tells whether a path belongs to this machine's set-up, and not to the project.
func (p project) isSystemPath(path string) bool {
	return !p.contains(path) && (p.home != "" && strings.HasPrefix(path, p.home+"/.") ||
		strings.Contains(path, "/site-packages/") || filestate.WithinAny(path, filestate.SystemDirs))
}

// stateDirs hold the state of a machine, which a local module reads when it manages the controller or gathers facts.
var stateDirs = []string{"/boot", "/opt", "/private/var", "/snap", "/var"}

// isTemporary tells whether a path is in this machine's temporary directory, and is not the project's.
func (p project) isTemporary(path string) bool {
	for _, dir := range []string{"/tmp", "/private/tmp", "/var/tmp", os.TempDir(), filestate.Resolve(os.TempDir())} {
		dir = filepath.Clean(dir)
		inProjectThere := p.contains(path) && p.dir != dir && filestate.Within(p.dir, dir)
		isOwn := slices.ContainsFunc(p.ownDirs(), func(own string) bool {
			return filestate.Within(path, own) && filestate.Within(own, dir)
		})
		if filestate.Within(path, dir) && !inProjectThere && !isOwn {
			return true
		}
	}
	return false
}
