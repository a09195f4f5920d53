package tfcli

import (
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add("-chdir=a\x00apply\x00-var\x00tfplan", "-refresh=false '-out=a b'")
	f.Add("plan\x00-out\x00tfplan\x00--destroy", `"`)
	f.Fuzz(func(t *testing.T, args, variable string) {
		argv := append([]string{"terraform"}, strings.Split(args, "\x00")...)
		got := Parse(argv, func(string) string { return variable }, func(path string) bool { return path == "tfplan" })
		if got.Command == "" && got != (Invocation{}) || got.AppliesSavedPlan && got.Command != Apply {
			t.Errorf("got %+v", got)
		}
	})
}
