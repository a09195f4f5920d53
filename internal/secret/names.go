// Package secret says what a secret is: by a variable's name, and by its value in any spelling.
package secret

import (
	"regexp"
	"strings"
)

var (
	wordStart = regexp.MustCompile(`([a-z\d])([A-Z])|[-. ]`)
	// A name that only starts with such a word, as password_file and token_ttl do, is a setting.
	secretName = regexp.MustCompile(`(password|passwd|passphrase|(^|_)(pass|pw|pwd|secret|token|jwt|credential|apikey|` +
		`(private|secret|access|api|signing|encryption)_key|access_key_id|secret_id))s?(_?\d+)?$`)
)

// IsName tells whether a variable's name marks its value as a credential.
func IsName(name string) bool {
	return secretName.MatchString(strings.ToLower(wordStart.ReplaceAllString(name, "${1}_${2}")))
}
