// Package report turns a run's events into what people see: the log, progress lines and failure text.
// All of it has passed through one Masker.
package report

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Masked stands in for a secret.
const Masked = "********"

const (
	// keyLength is the length from which a secret is masked even inside a word, and by which secrets are indexed.
	keyLength = 4
	// foldedLength is the length from which a plain secret is found despite line breaks within it.
	foldedLength = 8
	// chunkLength is that of the pieces in which a long secret is looked for, so that a cut leaves at most one unrecognised.
	chunkLength = 1 << 10
)

// Masker hides known secrets. Its zero value knows none.
type Masker struct {
	mu            sync.RWMutex
	exact, folded needles
	words         []string
	longest       int
}

// needles finds many strings in one pass.
type needles map[string][]string

// Add makes secrets known, in the spellings that JSON, YAML, Python and shells give them, and line by line.
func (m *Masker) Add(secrets ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.exact == nil {
		m.exact, m.folded = needles{}, needles{}
	}
	for _, secret := range secrets {
		for i, piece := range append([]string{secret}, strings.Split(secret, "\n")...) {
			piece = strings.TrimSpace(piece)
			// A line such as "}" or "-----END KEY-----" reveals nothing.
			if piece == "" || i > 0 && (len(piece) < keyLength || strings.HasPrefix(piece, "-----")) {
				continue
			}
			for _, form := range forms(piece) {
				if len(form) < keyLength && !slices.Contains(m.words, form) {
					m.words = append(m.words, form)
				}
				m.longest = max(m.longest, len(form))
				m.exact.add(form, keyLength)
			}
			// Only wrapping can change a plain secret, and a short one would be found across unrelated words.
			folded, _ := fold(piece)
			if folded == piece && isASCII(piece) {
				m.folded.add(folded, foldedLength)
			} else {
				m.folded.add(folded, keyLength)
			}
		}
	}
}

func (n needles) add(needle string, shortest int) {
	for len(needle) > chunkLength {
		n.add(needle[:chunkLength], shortest)
		needle = needle[min(chunkLength, len(needle)-chunkLength):]
	}
	if len(needle) >= shortest && !slices.Contains(n[needle[:keyLength]], needle) {
		n[needle[:keyLength]] = append(n[needle[:keyLength]], needle)
	}
}

func (n needles) find(text string, found func(start, end int)) {
	for i := 0; len(n) > 0 && i+keyLength <= len(text); i++ {
		for _, needle := range n[text[i:i+keyLength]] {
			if strings.HasPrefix(text[i:], needle) {
				found(i, i+len(needle))
			}
		}
	}
}

// hidden marks the bytes that belong to a secret. It returns nil when there are none.
func (m *Masker) hidden(text string) []bool {
	var marks []bool
	mark := func(start, end int) {
		if marks == nil {
			marks = make([]bool, len(text))
		}
		for i := start; i < end; i++ {
			marks[i] = true
		}
	}
	m.exact.find(text, mark)
	if len(m.folded) > 0 {
		folded, sources := fold(text)
		m.folded.find(folded, func(start, end int) { mark(sources[start].start, sources[end-1].end) })
	}
	for _, word := range m.words {
		for from := 0; strings.Contains(text[from:], word); {
			start := from + strings.Index(text[from:], word)
			before, _ := utf8.DecodeLastRuneInString(text[:start])
			after, _ := utf8.DecodeRuneInString(text[start+len(word):])
			from = start + 1
			if !inWord(before) && !inWord(after) {
				mark(start, start+len(word))
			}
		}
	}
	return marks
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Holds tells whether a secret is in the text.
func (m *Masker) Holds(text string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.hidden(text) != nil
}

// Clean returns the text without its secrets, and with nothing that a terminal would act on.
func (m *Masker) Clean(text string) string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	// Colour codes go first, or dropping one could join the halves of a secret.
	pieces := strings.Split(colourCode.ReplaceAllString(text, ""), job.CutMark)
	for i, piece := range pieces {
		marks, overhang := m.hidden(piece), min(m.longest, 2*chunkLength)
		start, end := 0, len(piece)
		// A cut may have gone through a secret, whose halves would not be recognised.
		if i > 0 {
			start = min(overhang, end)
		}
		if i < len(pieces)-1 {
			end = max(start, end-overhang)
		}
		var shown strings.Builder
		for j := start; j < end; j++ {
			if marks == nil || !marks[j] {
				shown.WriteByte(piece[j])
			} else if j == start || !marks[j-1] {
				shown.WriteString(Masked)
			}
		}
		pieces[i] = shown.String()
	}
	return printable(strings.Join(pieces, " [...] "))
}

// MayHold tells whether a secret is in a text, or could be in a part that was cut from it.
func (m *Masker) MayHold(text string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.hidden(text) != nil || m.longest > 0 && strings.Contains(text, job.CutMark)
}
