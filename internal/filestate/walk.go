package filestate

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
)

// MaxFiles is the most files that one run may depend on.
const MaxFiles = 100000

// Names lists a directory. One that is not there has no entries.
func Names(dir string) ([]string, error) {
	entries, err := os.ReadDir(native(dir))
	if isMissing(err) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = portable(entry.Name())
	}
	return names, err
}

// Walk yields what is at or under a path, through links: files, broken links, and directories that are empty or
// cannot be listed. It leaves out tools' files and what skip selects, and stops after more than MaxFiles.
func Walk(root string, skip func(path string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		w := walk{skip: skip, yield: yield, left: MaxFiles + 1}
		w.descend(root, nil)
	}
}

// WalkRole is Walk without a role's documentation, and without empty directories, which git does not keep.
func WalkRole(role string) iter.Seq[string] {
	return Walk(role, func(path string) bool {
		return filepath.Dir(path) == role && IsRoleDocumentation(filepath.Base(path)) || IsEmptyDir(path)
	})
}

// IsEmptyDir tells whether a path is a directory that holds nothing but tools' files.
func IsEmptyDir(path string) bool {
	if Kind(path) != Dir {
		return false
	}
	names, err := Names(path)
	return err == nil && len(slices.DeleteFunc(names, IsToolFile)) == 0
}

type walk struct {
	skip  func(string) bool
	yield func(string) bool
	left  int
}

func (w *walk) descend(path string, ancestors []fs.FileInfo) {
	if w.left <= 0 || w.skip != nil && w.skip(path) {
		return
	}
	info, err := os.Stat(native(path))
	var names []string
	switch {
	case isMissing(err) && Link(path) == No:
		return
	case err != nil || !info.IsDir():
	case slices.ContainsFunc(ancestors, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, info) }):
		return
	default:
		names, _ = Names(path) // A directory that cannot be listed is yielded itself.
		names = slices.DeleteFunc(names, IsToolFile)
	}
	for _, name := range names {
		w.descend(filepath.Join(path, name), append(ancestors, info))
	}
	if len(names) == 0 {
		w.left--
		if !w.yield(path) {
			w.left = 0
		}
	}
}
