package job

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"unicode"
)

// CheckListItem refuses a tag or a host pattern that Ansible would drop, split or read as a file's name.
func CheckListItem(item string) error {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(":!&", r) }
	switch {
	case strings.TrimFunc(item, isSeparator) == "":
		return errors.New("it is empty, and Ansible would ignore it; remove it")
	case strings.Contains(item, ",") || strings.ContainsFunc(strings.TrimSpace(item), unicode.IsControl):
		return fmt.Errorf("%q holds a comma or a line break; give each as an element of its own", item)
	case strings.HasPrefix(strings.TrimSpace(item), "@"):
		return fmt.Errorf("Ansible would read %q as the name of a file; list what the file holds", item)
	}
	return nil
}

var patternTerm = regexp.MustCompile(`(?:[^:\[\]]|\[[^\]]*\])+`)

// LimitTerms splits host patterns such as "web:!web-1" into their terms. Ansible does not, once commas join them.
func LimitTerms(patterns []string) []string {
	var terms []string
	for _, pattern := range patterns {
		pattern = strings.TrimSpace(pattern)
		bare := strings.TrimLeft(pattern, "!&")
		if _, err := netip.ParseAddr(bare); err == nil || strings.HasPrefix(bare, "~") {
			terms = append(terms, pattern)
			continue
		}
		for _, term := range patternTerm.FindAllString(pattern, -1) {
			terms = append(terms, strings.TrimSpace(term))
		}
	}
	return terms
}

// CheckLimitTerms refuses a host pattern of which a part would be lost, or would not pass CheckListItem.
func CheckLimitTerms(pattern string) error {
	terms := LimitTerms([]string{pattern})
	brackets := func(text string) int { return strings.Count(text, "[") + strings.Count(text, "]") }
	if brackets(strings.Join(terms, "")) != brackets(pattern) {
		return fmt.Errorf("%q has a bracket without its partner", pattern)
	}
	for _, term := range terms {
		if err := CheckListItem(term); err != nil {
			return fmt.Errorf("a part of %q cannot be used: %w", pattern, err)
		}
	}
	return nil
}
