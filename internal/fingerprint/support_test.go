package fingerprint

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// fixture is a project on disk, with the record of its last run.
type fixture struct {
	*testing.T
	Layout
	files Files
}

// newFixture makes a repository in a home directory of its own, with the files in its directory infra.
func newFixture(t *testing.T, files ...string) *fixture {
	home := filestate.Resolve(t.TempDir())
	t.Setenv("HOME", home)
	root := filepath.Join(home, "repo", "infra")
	f := &fixture{T: t, Layout: Layout{
		Root: root, PlaybookDir: root, WorkingDir: root, LogDir: root + "/logs",
		InputPaths: map[string]string{"playbook": root + "/site.yml"},
	}}
	for _, name := range append(files, "../.git/HEAD", "site.yml") {
		f.write(name, "old")
	}
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return absolute(f.Root, name) }

func (f *fixture) write(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(content), 0o644))
}

func (f *fixture) remove(name string) { f.must(os.RemoveAll(f.path(name))) }

// use returns what a controller would report if the run used the paths now.
func (f *fixture) use(use job.Use, names ...string) (uses []job.FileUse) {
	for _, name := range names {
		name, pattern, _ := strings.Cut(name, "|")
		path := f.path(name)
		if use != job.UseWritten && use != job.UseNever && use != job.UseConfigured {
			uses = append(uses, job.FileUse{Use: job.UseLookedAt, Path: path, Digest: filestate.Kind(path)})
		}
		one := job.FileUse{Use: use, Path: path, Pattern: pattern}
		switch use {
		case job.UseLookedAt:
			continue
		case job.UseRead, job.UseInRole, job.UseWritten:
			one.Digest = filestate.Content(path)
		case job.UseExecutable:
			one.Digest = filestate.Executable(path)
		case job.UseLink:
			one.Digest = filestate.Link(path)
		case job.UseListed, job.UseRole, job.UseTree:
			entries, _ := Dir{Use: use, Pattern: pattern}.entries(path)
			of := map[job.Use]job.Use{job.UseListed: job.UseLookedAt, job.UseRole: job.UseInRole, job.UseTree: job.UseRead}
			uses = append(uses, f.use(of[use], entries...)...)
		}
		uses = append(uses, one)
	}
	return uses
}

func on(hosts []string, uses []job.FileUse) []job.FileUse {
	for i := range uses {
		uses[i].Hosts = hosts
	}
	return uses
}

func (f *fixture) run(uses ...[]job.FileUse) {
	f.Helper()
	f.finish(Before(f.Layout), Run{Uses: slices.Concat(uses...)})
}

// finish records a run, and takes the record through state.
func (f *fixture) finish(before Files, run Run) {
	f.Helper()
	files, err := before.After(f.Layout, run, f.files)
	f.must(err)
	f.files = files
	f.load(f.stored())
}

func (f *fixture) stored() string {
	encoded, err := json.Marshal(f.files)
	f.must(err)
	return string(encoded)
}

func (f *fixture) load(stored string) {
	f.files = Files{}
	f.must(json.Unmarshal([]byte(stored), &f.files))
}

// wantChanged takes paths, each followed by its hosts if those are not all: "a.j2 web-1 web-2".
func (f *fixture) wantChanged(want ...string) {
	f.Helper()
	var got []string
	for _, change := range NotIgnored(f.files.Changed(f.Layout), f.Layout) {
		got = append(got, strings.Join(append([]string{change.Path}, change.Hosts...), " "))
	}
	if !slices.Equal(got, want) {
		f.Errorf("changed = %q, want %q", got, want)
	}
}

// wantAfterEdit edits or adds a file for the time of a check.
func (f *fixture) wantAfterEdit(name string, want ...string) {
	f.Helper()
	content, err := os.ReadFile(f.path(name))
	added := f.path(name)
	for filestate.Kind(filepath.Dir(added)) == filestate.Missing {
		added = filepath.Dir(added)
	}
	f.write(name, "edited")
	f.wantChanged(want...)
	if err != nil {
		f.remove(added)
	} else {
		f.write(name, string(content))
	}
}
