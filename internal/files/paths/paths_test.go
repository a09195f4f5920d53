package paths

import (
	"os"
	"path/filepath"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHome makes a home with some directories in it.
func newHome(t *testing.T, dirs ...string) string {
	home := Resolve(t.TempDir())
	t.Setenv("HOME", home)
	for _, dir := range dirs {
		must(t, os.MkdirAll(filepath.Join(home, dir), 0o755))
	}
	return home
}

func TestFind_theProject(t *testing.T) {
	for name, c := range map[string]struct {
		checkouts          []string
		terraform, project string
	}{
		"a checkout": {[]string{"src/repo"}, "src/repo/infra", "src/repo"},
		"a module in Atlantis": {
			[]string{".atlantis/7", ".atlantis/7/.cache/a"}, ".atlantis/7/.cache/a", ".atlantis/7",
		},
		"dot files under git": {[]string{".", "repo"}, "repo/infra", "repo"},
		"an upload":           {nil, "run-1/config/infra", "run-1"},
	} {
		home := newHome(t, c.terraform)
		for _, dir := range c.checkouts {
			must(t, os.MkdirAll(filepath.Join(home, dir, ".git"), 0o755))
		}
		dir := filepath.Join(home, c.terraform)
		if got := Find(dir, dir, dir).Project; got != filepath.Join(home, c.project) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestKey(t *testing.T) {
	home := newHome(t, "repo/.git")
	p := Find(home+"/repo/live", home+"/repo/ansible", home+"/repo/ansible")
	for path, want := range map[string]string{
		home + "/repo/ansible/motd": "motd", home + "/repo/roles/web": "../roles/web",
		home + "/repo/live/made":   "@/made",
		home + "/repo/ansible/~/a": "./~/a", home + "/.ssh/id.pub": "~/.ssh/id.pub", "/etc/ssl/a.pem": "/etc/ssl/a.pem",
	} {
		if got := p.Key(path); got != want {
			t.Errorf("%s: got %s", path, got)
		}
	}
}

func TestKey_leadsBackToItsPath(t *testing.T) {
	home := newHome(t, "repo/.git")
	name := rapid.SampledFrom([]string{"repo", "a", "~", "@", ".é b"})
	path := rapid.Custom(func(t *rapid.T) string {
		start := rapid.SampledFrom([]string{"/", "/etc", home, home + "/repo"}).Draw(t, "start")
		return filepath.Join(start, filepath.Join(rapid.SliceOfN(name, 0, 3).Draw(t, "names")...))
	})
	rapid.Check(t, func(t *rapid.T) {
		p, file := Find(path.Draw(t, "terraform"), path.Draw(t, "playbook"), path.Draw(t, "working")), path.Draw(t,
			"file")
		for _, got := range []string{p.Locate(p.Key(file)), p.Locate(p.ArgumentKey(file)), p.FromShown(p.Shown(file))} {
			if got != file {
				t.Fatalf("got %s", got)
			}
		}
	})
}

func TestIsTemporary_behindALink(t *testing.T) {
	home := newHome(t, "private/T", "repo/.git")
	must(t, os.Symlink("private", home+"/var"))
	t.Setenv("TMPDIR", home+"/var/T/")
	p := Find(home+"/repo", home+"/repo", home+"/repo")
	if file := p.Plain()(home + "/var/T/a"); file != home+"/private/T/a" || !p.IsTemporary(file) ||
		p.IsTemporary(home+"/repo/a") {
		t.Errorf("got %s", file)
	}
}

func TestMatcher(t *testing.T) {
	home := newHome(t, "app [v2]/src")
	matches := Matcher([]string{home + "/app [v2]/**/*.c", home + "/dist"})
	for name, want := range map[string]bool{
		"app [v2]/src/a.c": true, "app [v2]/src/a.h": false, "app v/a.c": false, "dist/deep/a": true, "distant": false,
	} {
		if matches(filepath.Join(home, name)) != want {
			t.Errorf("%s: got %v", name, !want)
		}
	}
}

func TestTerraformFileByContent(t *testing.T) {
	file := filepath.Join(t.TempDir(), "any.json")
	for content, want := range map[string]TerraformFile{
		"{\r\n \"version\": 4,\r\n \"terraform_version\": \"1.15.5\"": State,
		`{"version":4,"serial":2,"terraform_version":"1.11.5"`:        State,
		"\ufeff" + `{"format_version":"1.2","terraform_version":"1"`:  Plan,
		`{"version": 4, "name": "package"}`:                           NotTerraforms,
		"PK\x03\x04 and no more":                                      NotTerraforms,
	} {
		must(t, os.WriteFile(file, []byte(content), 0o644))
		if got := TerraformFileByContent(file); got != want {
			t.Errorf("%q: got %v", content, got)
		}
	}
}

func TestPortable_keepsAnyBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := string(rapid.SliceOf(rapid.Byte()).Draw(t, "name"))
		if portable := Portable(name); !utf8.ValidString(portable) || Native(portable) != name {
			t.Fatalf("got %q", portable)
		}
	})
}
