package track

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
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
	home := paths.Resolve(t.TempDir())
	t.Setenv("HOME", home)
	root := filepath.Join(home, "repo", "infra")
	f := &fixture{T: t, Layout: Layout{
		Places: paths.Places{Terraform: root}, LogDir: root + "/logs", ID: "own-id",
		InputPaths: map[string]string{"playbook": root + "/site.yml"},
	}}
	for _, name := range append(files, "../.git/HEAD", "site.yml") {
		f.write(name, "old")
	}
	f.Places = paths.Find(root, root, root)
	return f
}

// moveTo moves the repository, and returns where it was.
func (f *fixture) moveTo(repo string) string {
	old := filepath.Dir(f.Terraform)
	f.must(os.MkdirAll(filepath.Dir(repo), 0o755))
	f.must(os.Rename(old, repo))
	moved := func(path string) string { return strings.Replace(path, old, repo, 1) }
	for input, path := range f.InputPaths {
		f.InputPaths[input] = moved(path)
	}
	f.Watch, f.Ignore = each(f.Watch, moved), each(f.Ignore, moved)
	f.Places = paths.Find(moved(f.Terraform), moved(f.Playbook), moved(f.Working))
	return old
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return paths.From(f.Terraform, name) }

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
		if use != job.UseWritten && use != job.UseNever {
			uses = append(uses, job.FileUse{Use: job.UseLookedAt, Path: path, Digest: disk.Kind(path)})
		}
		one := job.FileUse{Use: use, Path: path, Pattern: pattern, Content: use != job.UseListed}
		switch use {
		case job.UseLookedAt:
			continue
		case job.UseRead, job.UseInRole, job.UseWritten:
			one.Digest = disk.Content(path)
		case job.UseExecutable:
			one.Digest = disk.Executable(path)
		case job.UseLink:
			one.Digest = disk.Link(path)
		case job.UseListed, job.UseRole, job.UseTree:
			entries, _ := Dir{Use: use, Path: path, Pattern: pattern}.entries()
			of := map[job.Use]job.Use{
				job.UseListed: job.UseLookedAt, job.UseRole: job.UseInRole, job.UseTree: job.UseRead,
			}
			uses = append(uses, f.use(of[use], entries...)...)
		}
		uses = append(uses, one)
	}
	return uses
}

// incidental makes uses those of a library or a local module, which opens files for itself.
func incidental(uses []job.FileUse) []job.FileUse {
	for i := range uses {
		uses[i].Content = false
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
	f.finish(f.before(), Run{Uses: slices.Concat(uses...)})
}

func (f *fixture) before() Started {
	f.Helper()
	started, err := Before(f.Layout)
	f.must(err)
	return started
}

func (f *fixture) rebase() {
	f.Helper()
	files, err := f.files.Rebased(f.Layout)
	f.must(err)
	f.files = files
}

func (f *fixture) record() record { return f.files.open(f.Layout) }

// unpacked returns all that state says, as text.
func (f *fixture) unpacked() string {
	var outer envelope
	f.must(json.Unmarshal(f.files.RawMessage, &outer))
	reader, err := gzip.NewReader(bytes.NewReader(outer.Packed))
	f.must(err)
	text, err := io.ReadAll(reader)
	f.must(err)
	return string(text)
}

// finish records a run, and takes the record through state.
func (f *fixture) finish(before Started, run Run) {
	f.Helper()
	files, err := before.After(run, f.files)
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
	for disk.Kind(filepath.Dir(added)) == disk.Missing {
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
