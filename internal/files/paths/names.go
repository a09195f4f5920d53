package paths

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// byteRunes starts the private characters that stand for the bytes of a name that is not UTF-8, which JSON cannot
// hold. Every path in the packages for files has that form.
const byteRunes = 0x10FF00

// Portable returns a name from the operating system in that form.
func Portable(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	var out strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError && size == 1 {
			r = byteRunes + rune(name[0])
		}
		out.WriteRune(r)
		name = name[size:]
	}
	return out.String()
}

// Native returns a path as the operating system takes it.
func Native(path string) string {
	if !strings.Contains(path, "\xf4\x8f") { // Each of those characters starts so.
		return path
	}
	var out []byte
	for _, r := range path {
		if r >= byteRunes+0x80 {
			out = append(out, byte(r))
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

// Within tells whether a path is a directory or is in it. Both are clean and absolute.
func Within(path, dir string) bool {
	return dir == "/" || path == dir || strings.HasPrefix(path, dir) && path[len(dir)] == '/'
}

// WithinAny is Within for several directories.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}

// Outermost returns, sorted, those of the directories that are not inside another.
func Outermost(dirs []string) []string {
	var outer []string
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		if !WithinAny(dir, outer) {
			outer = append(outer, dir)
		}
	}
	return outer
}

// From returns a clean, absolute path. A relative one starts at dir.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Resolve follows the links in a path, as far as the path exists.
func Resolve(path string) string {
	if target, err := filepath.EvalSymlinks(Native(path)); err == nil {
		return Portable(target)
	}
	if filepath.Dir(path) == path {
		return path
	}
	return ResolveDir(path)
}

// ResolveDir follows the links in a path's directory. If the path itself is a link, it stays one.
func ResolveDir(path string) string {
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}

// Exists tells whether a path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(Native(path))
	return err == nil
}

// commonDir returns the innermost directory that holds both a directory and a path.
func commonDir(dir, path string) string {
	for !Within(path, dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

// relative returns the way from one absolute path to another.
func relative(dir, path string) string {
	way, _ := filepath.Rel(dir, path) // There is always one.
	return way
}

// DirOf returns a directory itself, or the one that holds anything else.
func DirOf(path string) string {
	if info, err := os.Stat(Native(path)); err == nil && info.IsDir() {
		return path
	}
	return filepath.Dir(path)
}

// Upward yields a path and then each directory above it, short of the root.
func Upward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for above := path; above != filepath.Dir(above); above = filepath.Dir(above) {
			if !yield(above) {
				return
			}
		}
	}
}
