package secret

import (
	"strings"
	"testing"
)

func FuzzMask(f *testing.F) {
	f.Add("all:\n  vars: {password: &a \"x\", url: 'db://u:p%41@h'}\n\\u00e9\\", "\\")
	f.Fuzz(func(t *testing.T, before, after string) {
		const password = "Hunter-22-Xylophone"
		var set Set
		set.Add(append(InInventoryText(before), Declared(password)...)...)
		if got := set.Mask(before + password + after); strings.Contains(got, password) {
			t.Errorf("got %q", got)
		}
	})
}
