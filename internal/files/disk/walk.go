package disk

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
)

// Names lists a directory. One that is not there has no entries.
func Names(dir string) ([]string, error) {
	entries, err := os.ReadDir(paths.Native(dir))
	if isMissing(err) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = paths.Portable(entry.Name())
	}
	return names, err
}

// Walk yields what is at or under a path, through links: files, broken links, and directories that are empty or
// cannot be listed. It leaves out tools' files and what skip selects.
func Walk(root string, skip func(path string) bool) iter.Seq[string] {
	return walk{skip: skip, withEmptyDirs: true}.from(root)
}

// Files is Walk without empty directories, which git does not keep.
func Files(root string, skip func(path string) bool) iter.Seq[string] {
	return walk{skip: skip}.from(root)
}

// RoleFiles yields the files that count for a role whether or not a run reads them.
func RoleFiles(role string) iter.Seq[string] {
	return Files(role, func(path string) bool { return !paths.IsRoleContent(role, path) })
}

// IsEmptyDir tells whether a path is a directory that holds nothing but tools' files.
func IsEmptyDir(path string) bool {
	if Kind(path) != Dir {
		return false
	}
	names, err := Names(path)
	return err == nil && len(slices.DeleteFunc(names, paths.IsToolFile)) == 0
}

type walk struct {
	skip          func(string) bool
	withEmptyDirs bool
	yield         func(string) bool
}

func (w walk) from(root string) iter.Seq[string] {
	return func(yield func(string) bool) {
		w.yield = yield
		w.visit(root, false, nil)
	}
}

// visit returns false once the caller has had enough.
func (w walk) visit(path string, isFile bool, ancestors []fs.FileInfo) bool {
	if w.skip != nil && w.skip(path) {
		return true
	}
	if isFile {
		return w.yield(path)
	}
	info, err := os.Stat(paths.Native(path))
	switch {
	case isMissing(err) && Link(path) == No:
		return true
	case err != nil || !info.IsDir():
		return w.yield(path)
	case slices.ContainsFunc(ancestors, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, info) }):
		return true
	}
	entries, err := os.ReadDir(paths.Native(path))
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return paths.IsToolFile(entry.Name()) })
	if err != nil || len(entries) == 0 && w.withEmptyDirs {
		return w.yield(path)
	}
	for _, entry := range entries {
		child := filepath.Join(path, paths.Portable(entry.Name()))
		if !w.visit(child, entry.Type().IsRegular(), append(ancestors, info)) {
			return false
		}
	}
	return true
}
