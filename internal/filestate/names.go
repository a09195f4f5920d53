package filestate

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// byteRunes starts the private characters that stand for the bytes of a name that is not UTF-8, which JSON cannot
// hold. Every path that this package takes or returns has that form.
const byteRunes = 0x10FF00

func portable(name string) string {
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

func native(path string) string {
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

var fromPython = strings.NewReplacer(`\`, `\\`, "[!", "[^", "[^", `[\^`)

// Matches tells whether a name matches a pattern of Python's glob. Without a pattern, every name does.
func Matches(pattern, name string) bool {
	if pattern == "" {
		return true
	}
	matches, err := filepath.Match(fromPython.Replace(pattern), name)
	return (matches || err != nil) && (name[0] != '.' || pattern[0] == '.')
}
