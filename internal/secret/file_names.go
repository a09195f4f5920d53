package secret

import "strings"

// InNames finds secrets in the names of files. A playbook that names a file after a value often changes its letter case
// and its punctuation, so those do not count.
type InNames struct{ exact, squeezed *Set }

// ForNames returns the finder for some secrets.
func ForNames(secrets []string) InNames {
	n := InNames{new(Set), new(Set)}
	for _, text := range secrets {
		if strings.Trim(text, "./ \t\r\n") == "" { // Every path has these.
			continue
		}
		n.exact.Add(Value{Text: text})
		for _, form := range append(encodings(strings.TrimSpace(text)), text) {
			n.squeezed.addPlain(strings.Join(wordsOf(form), ""))
		}
	}
	return n
}

// addPlain makes a text known in that one spelling.
func (s *Set) addPlain(text string) {
	if s.exact == nil {
		s.exact = needles{}
	}
	if s.exact.add(needle{text, new(Value)}, keyLength); text != "" && len(text) < keyLength {
		s.words = append(s.words, needle{text, new(Value)})
	}
}

// In tells whether a name holds a secret.
func (n InNames) In(name string) bool {
	if n.exact.known == nil {
		return false
	}
	words := wordsOf(name)
	return n.exact.Holds(name) || n.squeezed.Holds(strings.Join(words, "")) ||
		n.squeezed.Holds(strings.Join(words, " "))
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !inWord(r) })
}
