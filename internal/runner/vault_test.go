package runner

import (
	"errors"
	"strings"
	"testing"
)

func TestReadVault_takesATextAsPeopleCopyIt(t *testing.T) {
	const header = "$ANSIBLE_VAULT;1.2;AES256;prod"
	for _, text := range []string{
		header + "\n6162\n63\n", header + "\r\n6162\r\n63", "\uFEFF" + header + "\n616263",
		"\n  " + header + "\n  6162\n  63\n\n",
		"!vault |\n    " + header + "\n    616263\n", "db_password: !vault |-\r\n    " + header + "\r\n    616263",
		header + "\r6162\r63\r",
	} {
		if got, err := new(Runner).readVault(Vault{Content: text}); got != header+"\n616263\n" || err != nil {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	for _, text := range []string{
		"", "hunter2", "a: hunter2\n" + header + "\n6162", header, header + "\n616", header + "\n6162\nb: hunter2",
	} {
		_, err := new(Runner).readVault(Vault{Content: text})
		if !errors.Is(err, ErrNotAVault) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
