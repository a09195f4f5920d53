package ties

import (
	"strings"
	"testing"
)

// Nothing in front of an expression hides its tie.
func FuzzIn(f *testing.F) {
	f.Add("- ping:\n  when: [a, {b: c}]\n  <<: &x {delegate_to: *x}\n", "templates/a.conf")
	f.Add("{% raw %}", "a.j2")
	f.Fuzz(func(t *testing.T, content, file string) {
		In(file, []byte(content))
		isText := !strings.Contains(content, "\x00")
		if isText && len(In("a.j2", []byte(content+" {{ hostvars }}"))) == 0 {
			t.Error("the tie was missed")
		}
	})
}
