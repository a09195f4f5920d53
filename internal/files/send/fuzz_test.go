package send

import (
	"strings"
	"testing"
)

func FuzzParseConfig(f *testing.F) {
	f.Add("\ufeff[defaults]\r\n  roles_path = a:`b` ; note\r\n\t more\r\n[DEFAULT]\nx: %(y)s\n")
	f.Fuzz(func(t *testing.T, text string) {
		// A later section never keeps an earlier one from being read in a file that Ansible accepts.
		if config := parseConfig("[first]\nkey = value\n[second]\n" + text); config != nil &&
			config.HasSection("first") {
			if value, _ := config.Get("first", "key"); value != "value" && !strings.Contains(text, "first") {
				t.Errorf("got %q", value)
			}
		}
	})
}
