package secret

import (
	"regexp"
	"strings"
)

var (
	wordStart = regexp.MustCompile(`([a-z\d])([A-Z])|[-. ]`)
	// A name that only starts with such a word, as password_file and token_ttl do, is a setting.
	secretName = regexp.MustCompile(`(password|passwd|passphrase|(^|_)(pass|pw|pwd|secret|token|jwt|` +
		`credential|apikey|(private|secret|access|api|signing|encryption)_key|access_key_id|secret_id))s?(_?\d+)?$`)
)

// IsName tells whether a variable's name marks its value as a credential.
func IsName(name string) bool {
	return secretName.MatchString(strings.ToLower(wordStart.ReplaceAllString(name, "${1}_${2}")))
}

var (
	// hintsAtSecret matches names that would only be settings outside a vault.
	hintsAtSecret = regexp.MustCompile(`(?i)pass|pw|secret|token|key|credential|salt|pin$`)
	settingWord   = regexp.MustCompile(`(?i)^(true|false|none|null|always|never|on_create|required|optional|enabled|` +
		`disabled|auto|default|prod|production|staging|test|localhost|127\.0\.0\.1|0\.0\.0\.0)$`)
	plainPath   = regexp.MustCompile(`^(~|\.\.?|/(etc|home|mnt|opt|root|run|srv|tmp|usr|var))(/[\w.@-]+)+/?$`)
	plainWord   = regexp.MustCompile(`^\pL\p{Ll}{0,11}$`)
	plainNumber = regexp.MustCompile(`^(\d{1,7}|v?\d{1,3}(\.\d{1,3}){1,2})$`)
)

// isSetting tells whether a value is no secret even under a secret's name, as in update_password = "always".
func isSetting(text string) bool {
	return len(text) < keyLength || settingWord.MatchString(text) || plainPath.MatchString(text)
}

// isOrdinary tells whether a value is so common that masking it would garble the log, unless its name marks it.
func isOrdinary(text string) bool {
	const shortest = 6
	return len(text) < shortest || isSetting(text) || plainWord.MatchString(text) || plainNumber.MatchString(text)
}
