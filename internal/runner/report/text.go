package report

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

// printable drops colour codes, and replaces every other control character but the line break and the tab.
func printable(text string) string {
	text = strings.ReplaceAll(colourCode.ReplaceAllString(text, ""), "\r\n", "\n")
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Shorten keeps both ends of a text that is over a number of bytes or lines: the cause is usually at one of them.
func Shorten(text string, maxBytes, maxLines int) string {
	if lines := strings.Split(text, "\n"); len(lines) > maxLines {
		text = strings.Join(lines[:maxLines/2], "\n") + "\n[...]\n" + strings.Join(lines[len(lines)-maxLines/2:], "\n")
	}
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes/2]+" [...] "+text[len(text)-maxBytes/2:], "")
}

// oneLine fits a text on a progress line.
func oneLine(text string) string { return Shorten(strings.Join(strings.Fields(text), " "), 160, 1) }

// Indent starts each line with spaces, which also keeps Terraform from wrapping it.
func Indent(text string, spaces int) string {
	prefix := strings.Repeat(" ", spaces)
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

// List names at most some of the items: "a, b and 3 more".
func List(items []string, most int) string {
	switch {
	case len(items) < 2:
		return strings.Join(items, "")
	case len(items) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), len(items)-most+1)
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Count returns "1 host" or "2 hosts".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func elapsed(since time.Time) string { return duration(time.Since(since)) }

func duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
