package observe

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Whatever the notes hold, a list of uses that may lack one says so.
func FuzzNotes(f *testing.F) {
	f.Add(`{"use":"task","task":1,"hosts":["a"],"play":"p"}
{"use":"read","task":1,"path":"DIR/a.yml","kind":"file","content":true}
{"use":"listed","path":"DIR","kind":"dir","names":["a.yml"],"pattern":"[a"}
{"use":"command","command":"1","time":1}
{"use":"written","path":"DIR/b","whole":true}
{"use":"role","path":"DIR","play":"p"}
`)
	f.Add(`{"use":"read"}` + "\n")
	f.Fuzz(func(t *testing.T, notes string) {
		// The search stays in the test's own directory.
		if strings.Count(strings.ToLower(notes), "path") != strings.Count(notes, `"path":"DIR`) ||
			strings.ContainsAny(notes, `\`) || strings.Contains(notes, "..") {
			return
		}
		dir := t.TempDir()
		t.Chdir(dir)
		follower, err := Follow(filepath.Join(dir, "notes"))
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(os.WriteFile("a.yml", []byte("run_once: true"), 0o600),
			os.WriteFile("notes", []byte(strings.ReplaceAll(notes, "DIR", dir)), 0o600)); err != nil {
			t.Fatal(err)
		}
		uses, err := follower.Finish(dir)
		isUnknown := slices.ContainsFunc(uses, func(use job.FileUse) bool { return use.Use == job.UseUnknown })
		isCut := notes != "" && !strings.HasSuffix(notes, "\n")
		if isUnknown != (err != nil) || isCut && !isUnknown {
			t.Errorf("got %v and %v", uses, err)
		}
	})
}
