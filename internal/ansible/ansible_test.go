package ansible

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func TestArgs(t *testing.T) {
	got := Command{
		Options:   Options{Tags: []string{"a", "b"}, Forks: 32, Check: true, BecomeMethod: "su", ExtraArgs: []string{"-e", "x=1"}},
		Playbooks: []string{"/p/site.yml"}, Inventories: []string{"/i"}, VarFiles: []string{"/low", "/high"}, User: "ann",
	}.Args()
	want := "--inventory=/i --extra-vars=@/low --extra-vars=@/high --tags=a,b --user=ann --become-method=su --forks=32 --check /p/site.yml -e x=1"
	if strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
}

func TestArgs_noValueBecomesAnArgumentOfItsOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[-a "',%\n=]{1,8}`).Draw(t, "text")
		got := Command{Options: Options{Tags: []string{text}, BecomeUser: text}, Limit: text, User: text}.Args()
		if want := []string{"--tags=" + text, "--limit=" + text, "--user=" + text, "--become-user=" + text}; !slices.Equal(got, want) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestLimitTerms(t *testing.T) {
	got := LimitTerms([]string{"web:&prod:!web-1", " db[0:2] ", "!::1", "~a:b"})
	if want := []string{"web", "&prod", "!web-1", "db[0:2]", "!::1", "~a:b"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestLastError(t *testing.T) {
	for stderr, want := range map[string]string{
		"[WARNING]: noise\nERROR! no role\n\nin site.yml":                     "no role\nin site.yml",
		"[ERROR]: Unexpected Exception: x\nTraceback (most recent call last)": "Unexpected Exception: x",
		"Traceback (most recent call last):\n  File x\nImportError: jinja2\n": "ImportError: jinja2",
		"[WARNING]: line 2 is bad\nERROR! Completely failed to parse hosts":   "line 2 is bad\nCompletely failed to parse hosts",
		"usage: x\nansible-playbook: error: unrecognized: --y\n \nusage: x":   "ansible-playbook: error: unrecognized: --y",
	} {
		if got := LastError(strings.Split(stderr, "\n")); got != want {
			t.Errorf("LastError(%q) = %q", stderr, got)
		}
	}
}

func TestDefaultWorkingDir_skipsAFolderThatAnybodyCanWriteTo(t *testing.T) {
	parent := t.TempDir()
	playbooks := filepath.Join(parent, "playbooks")
	if err := os.WriteFile(filepath.Join(parent, "ansible.cfg"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if got := DefaultWorkingDir(playbooks, "/nowhere"); got != parent {
		t.Errorf("got %s", got)
	}
	if err := os.Chmod(parent, 0o777|os.ModeSticky); err != nil || DefaultWorkingDir(playbooks, "/nowhere") != playbooks {
		t.Errorf("a shared folder's configuration was chosen: %v", err)
	}
}

func TestLines_cutsALongLineAndGoesOn(t *testing.T) {
	var got []string
	lines(func(line string) { got = append(got, line) })(strings.NewReader(strings.Repeat("x", 1<<20) + "\nnext"))
	if len(got) != 2 || got[0] != strings.Repeat("x", maxLineBytes)+CutMark || got[1] != "next" {
		t.Errorf("got %d lines", len(got))
	}
}

func FuzzReadEvents(f *testing.F) {
	f.Add(`{"kind":"result","host":"a","counts":{"ok":1}}` + "\n" + `{"kind":"output","value":{"a":[1e400,null]}}`)
	f.Add(`{"kind":"recap","totals":{"a":null}}` + "\n" + `{"kind":`)
	f.Fuzz(func(t *testing.T, stream string) {
		events := 0
		err := ReadEvents(strings.NewReader(stream), func(Event) { events++ })
		if lines := len(slices.Collect(strings.Lines(stream))); events > lines || (err == nil) != (events == lines) {
			t.Errorf("%d events from %d lines, and the error %v", events, lines, err)
		}
	})
}
