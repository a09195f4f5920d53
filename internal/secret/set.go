// Package secret says what a secret is: which variables hold one, and how to find its value in any spelling.
// All that the provider prints or stores is checked against one Set.
package secret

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
	// chunkLength is that of the pieces in which a long secret is looked for, so that a cut leaves at most one
	// unrecognised.
	chunkLength = 1 << 10
)

// Value is a secret.
type Value struct {
	Text string
	// FoundIn names the variable, if nobody declared the value a secret and we took it for one.
	FoundIn string
	// IsOutput says that it is from a sensitive output. It is masked, but makes no other output sensitive.
	IsOutput bool
}

// Declared returns values that the user has given as secrets.
func Declared(texts ...string) []Value {
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i].Text = text
	}
	return values
}

// Set finds known secrets in text. Its zero value knows none.
type Set struct {
	mu            sync.RWMutex
	known         map[Value]bool
	exact, folded needles
	// words holds the spellings that are too short to be looked for inside a word.
	words   []needle
	longest int
}

// needle is one spelling of a secret.
type needle struct {
	text string
	of   *Value
}

// needles finds many strings in one pass.
type needles map[string][]needle

// Add makes secrets known, whole and line by line.
func (s *Set) Add(values ...Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known = map[Value]bool{}
		s.exact = needles{}
		s.folded = needles{}
	}
	for _, value := range values {
		if s.known[value] {
			continue
		}
		s.known[value] = true
		for _, piece := range value.pieces() {
			s.addSpellings(piece, &value)
		}
	}
}

func (v Value) pieces() []string {
	whole := strings.TrimSpace(v.Text)
	if whole == "" {
		return nil
	}
	pieces := []string{whole}
	for line := range strings.Lines(whole) {
		// A line such as "}" or "-----END KEY-----" reveals nothing.
		line = strings.TrimSpace(line)
		saysLittle := len(line) < keyLength || strings.HasPrefix(line, "-----") || v.FoundIn != "" && isOrdinary(line)
		if line != whole && !saysLittle {
			pieces = append(pieces, line)
		}
	}
	return pieces
}

func (s *Set) addSpellings(piece string, of *Value) {
	encoded := slices.Compact(slices.Sorted(slices.Values(encodings(piece))))
	for _, form := range slices.Compact(slices.Sorted(slices.Values(append(quotings(piece), encoded...)))) {
		if len(form) < keyLength {
			s.words = append(s.words, needle{form, of})
		}
		s.longest = max(s.longest, len(form))
		s.exact.add(needle{form, of}, keyLength)
	}
	for _, form := range encoded {
		if folded, _ := fold(form); form != piece {
			s.folded.add(needle{folded, of}, foldedLength)
		}
	}
	// Only wrapping can change a plain secret, and a short one would be found across unrelated words.
	if folded, _ := fold(piece); folded == piece && isASCII(piece) {
		s.folded.add(needle{folded, of}, foldedLength)
	} else {
		s.folded.add(needle{folded, of}, keyLength)
	}
}

func (n needles) add(added needle, shortest int) {
	for len(added.text) > chunkLength {
		n.add(needle{added.text[:chunkLength], added.of}, shortest)
		added.text = added.text[min(chunkLength, len(added.text)-chunkLength):]
	}
	if len(added.text) >= shortest {
		n[added.text[:keyLength]] = append(n[added.text[:keyLength]], added)
	}
}

// found takes the place of a secret in a text.
type found func(start, end int, of *Value)

func (n needles) find(text string, take found) {
	for i := 0; len(n) > 0 && i+keyLength <= len(text); i++ {
		for _, needle := range n[text[i:i+keyLength]] {
			if strings.HasPrefix(text[i:], needle.text) {
				take(i, i+len(needle.text), needle.of)
			}
		}
	}
}

func (s *Set) find(text string, take found) {
	s.exact.find(text, take)
	if len(s.folded) > 0 {
		folded, sources := fold(text)
		s.folded.find(folded, func(start, end int, of *Value) { take(sources[start].start, sources[end-1].end, of) })
	}
	for _, word := range s.words {
		for from := 0; strings.Contains(text[from:], word.text); {
			start := from + strings.Index(text[from:], word.text)
			end := start + len(word.text)
			from = start + 1
			if !splitsWord(text, start) && !splitsWord(text, end) {
				take(start, end, word.of)
			}
		}
	}
}

func splitsWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return inWord(before) && inWord(after)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// In returns the secrets that are in a text.
func (s *Set) In(text string) []Value {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var values []Value
	s.find(text, func(_, _ int, of *Value) {
		if !slices.Contains(values, *of) {
			values = append(values, *of)
		}
	})
	return values
}

// Holds tells whether a secret is in a text.
func (s *Set) Holds(text string) bool { return s.In(text) != nil }

// MayHold tells whether a secret is in a text, or could be in a part that was cut from it.
func (s *Set) MayHold(text string) bool {
	if s.Holds(text) {
		return true
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.longest > 0 && strings.Contains(text, job.CutMark)
}

// Mask returns a text without its secrets.
func (s *Set) Mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	pieces := strings.Split(text, job.CutMark)
	for i, piece := range pieces {
		// A cut may have gone through a secret, whose halves would not be recognised.
		start := 0
		end := len(piece)
		overhang := min(s.longest, 2*chunkLength)
		if i > 0 {
			start = min(overhang, end)
		}
		if i < len(pieces)-1 {
			end = max(start, end-overhang)
		}
		pieces[i] = s.maskPart(piece, start, end)
	}
	return strings.Join(pieces, " [...] ")
}

func (s *Set) maskPart(text string, start, end int) string {
	var isHidden []bool
	s.find(text, func(start, end int, _ *Value) {
		if isHidden == nil {
			isHidden = make([]bool, len(text))
		}
		for i := start; i < end; i++ {
			isHidden[i] = true
		}
	})
	if isHidden == nil {
		return text[start:end]
	}
	var shown strings.Builder
	for i := start; i < end; i++ {
		if !isHidden[i] {
			shown.WriteByte(text[i])
		} else if i == start || !isHidden[i-1] {
			shown.WriteString(Masked)
		}
	}
	return shown.String()
}
