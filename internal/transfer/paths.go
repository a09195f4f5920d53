package transfer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
)

// essentialDirs cannot be replaced by an empty directory without breaking an image.
var essentialDirs = append([]string{
	"/", "/opt", "/var", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/sbin", "/usr/share", "/usr/local",
	"/usr/local/bin", "/usr/local/lib",
}, filestate.SystemDirs...)

// Outermost returns, sorted, those of the directories that are not inside another.
func Outermost(dirs []string) []string {
	var outer []string
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		if !filestate.WithinAny(dir, outer) {
			outer = append(outer, dir)
		}
	}
	return outer
}

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if path == "/" {
		return path
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// from makes a path absolute.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// repository returns the top of the git repository that holds dir, or else dir.
func repository(dir, home string) string {
	for top := dir; top != "/" && top != home; top = filepath.Dir(top) {
		if exists(filepath.Join(top, ".git")) {
			return top
		}
	}
	return dir
}

// isDotfile tells whether a path is one of a home directory's hidden files, or inside one.
func isDotfile(path, home string) bool { return strings.HasPrefix(path, home+"/.") }
