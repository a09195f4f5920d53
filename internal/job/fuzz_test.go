package job

import (
	"slices"
	"strings"
	"testing"
)

// The terms reach Ansible joined by commas or line breaks. It would drop an empty one, and take one with @ for a file.
func FuzzLimitTerms(f *testing.F) {
	for _, pattern := range []string{"web:!web-1:&db[0:2]", "~a:b", "!::1", "web: :db", "web:@file", "web[", "[", "\v"} {
		f.Add(pattern)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if CheckListItem(pattern) != nil || CheckLimitTerms(pattern) != nil {
			return
		}
		terms := LimitTerms([]string{pattern})
		isUnsound := func(term string) bool { return CheckListItem(term) != nil }
		squeeze := func(text string) string {
			return strings.ReplaceAll(strings.Join(strings.Fields(text), ""), ":", "")
		}
		if len(terms) == 0 || slices.ContainsFunc(terms, isUnsound) ||
			squeeze(strings.Join(terms, "")) != squeeze(pattern) {
			t.Errorf("%q gives %q", pattern, terms)
		}
	})
}
