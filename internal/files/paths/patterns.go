package paths

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// SplitPattern parts an absolute pattern into the path before its first wildcard, and the rest.
// A name that exists has no wildcard, even if it holds brackets.
func SplitPattern(pattern string) (base, rest string) {
	for base = pattern; HasWildcard(base) && !Exists(base); {
		base = filepath.Dir(base)
	}
	if base == pattern {
		return base, ""
	}
	return Resolve(base), strings.TrimPrefix(pattern[len(base):], "/")
}

// HasWildcard tells whether a text has a character that is special in a pattern.
func HasWildcard(text string) bool { return strings.ContainsAny(text, `*?[{\`) }

// Glob yields the matches of an absolute pattern. A plain path is its own match, whether or not it exists.
func Glob(pattern string) iter.Seq[string] {
	return func(yield func(string) bool) {
		base, rest := SplitPattern(pattern)
		if rest == "" {
			yield(base)
			return
		}
		// The only other errors are of a bad pattern, which the schema refuses.
		_ = doublestar.GlobWalk(os.DirFS(Native(base)), rest, func(match string, _ fs.DirEntry) error {
			if !yield(filepath.Join(base, Portable(match))) {
				return fs.ErrClosed
			}
			return nil
		}, doublestar.WithNoFollow())
	}
}

// Matcher returns a test of whether a path matches one of the absolute patterns, or is in a directory that does.
func Matcher(patterns []string) func(path string) bool {
	var tests []func(string) bool
	for _, pattern := range patterns {
		base, rest := SplitPattern(pattern)
		tests = append(tests, func(path string) bool {
			if !Within(path, base) {
				return false
			}
			inside := strings.TrimPrefix(path[len(base):], "/")
			return rest == "" || path == pattern ||
				doublestar.MatchUnvalidated(rest, inside) || doublestar.MatchUnvalidated(rest+"/**", inside)
		})
	}
	return func(path string) bool {
		return slices.ContainsFunc(tests, func(matches func(string) bool) bool { return matches(path) })
	}
}

var fromPython = strings.NewReplacer(`\`, `\\`, "[!", "[^", "[^", `[\^`)

// MatchesInPython tells whether a name matches a pattern of Python's glob. Without a pattern, every name does.
func MatchesInPython(pattern, name string) bool {
	if pattern == "" {
		return true
	}
	matches, err := filepath.Match(fromPython.Replace(pattern), name)
	return (matches || err != nil) && (name[0] != '.' || pattern[0] == '.')
}
