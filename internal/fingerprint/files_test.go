package fingerprint

import (
	"archive/zip"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// State holds these. If they change, every user's playbook runs again.
func TestDigestsAreThoseOfTheFirstRelease(t *testing.T) {
	got := []string{filestate.Text("a"), ofValue(map[string]any{"b": []any{nil, true}, "a": "<é>"})}
	if want := []string{"ypeBEsobvcr6wjGz", "XE3UPR6yIRWAh2QC"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTable_decidesWhichReadFilesCount(t *testing.T) {
	counts := []string{
		"../common/motd", ".terraform/modules/m/motd", "role/files/main.tf", "role/README.md", "app/.DS_Store",
		"prod.tfvars.json", "tfplan-vars.yml", "network.tfstate", "watched.tf",
	}
	never := []string{
		"../../.ansible/roles/r/x", ".terraform/ansible/galaxy/x", "terraform.tfstate", "old.tfstate.backup", "main.tf",
		"key", "logs/a.log", "facts/web-1", "ansible.log", "my.tfplan", "ignored/a",
	}
	f := newFixture(t, slices.Concat(counts, never)...)
	f.Excluded, f.Ignore = []string{f.path("key"), f.path(".terraform/ansible")}, []string{f.path("ign*")}
	f.Watch = []string{f.path("watched.tf")}
	for i, name := range []string{"prod.tfvars.json", "tfplan-vars.yml", "network.tfstate", "terraform.tfstate"} {
		f.InputPaths[fmt.Sprintf("var_files[%d]", i)] = f.path(name)
	}
	f.run(f.use(job.UseRead, slices.Concat(counts, never, []string{"/etc/passwd"})...), f.use(job.UseNever, "facts", "ansible.log", ".."))
	f.wantChanged()
	if strings.Contains(f.stored(), "/etc/passwd") {
		t.Error("a file of the machine is in the record")
	}
	for _, name := range counts {
		f.wantAfterEdit(name, name)
	}
	for _, name := range never {
		f.wantAfterEdit(name)
	}
}

func TestTable_isPrintedInTheGuide(t *testing.T) {
	guide, err := os.ReadFile("../../templates/guides/reruns.md")
	if err != nil {
		t.Fatal(err)
	}
	answers := map[verdict]string{never: "Never", always: "Always", ifEditedAndRead: "Only if", counts: "Yes"}
	for i, row := range table {
		_, line, found := strings.Cut(string(guide), fmt.Sprintf("| %d | **%s.**", i+1, row.paths))
		line, _, _ = strings.Cut(line, "\n")
		if !found || !strings.Contains(line, "| "+answers[row.verdict]) {
			t.Errorf("the guide lacks row %d: %s: %s", i+1, row.paths, answers[row.verdict])
		}
	}
}

func TestChanged_onlyWhatWasAskedCounts(t *testing.T) {
	f := newFixture(t, "seen", "read", "copied", "one/x", "two/x")
	f.must(os.Symlink(f.path("one"), f.path("link")))
	f.run(f.use(job.UseLookedAt, "seen", "absent"), f.use(job.UseRead, "read", "copied"),
		f.use(job.UseExecutable, "copied"), f.use(job.UseLink, "link"))
	f.wantAfterEdit("seen")
	f.wantAfterEdit("absent", "absent")
	f.wantAfterEdit("absent/deep/a", "absent/deep/a")

	f.must(os.Chmod(f.path("read"), 0o755))
	f.remove("link")
	f.must(os.Symlink("one", f.path("link")))
	f.wantChanged()

	f.must(os.Chmod(f.path("copied"), 0o755))
	f.remove("link")
	f.must(os.Symlink("two", f.path("link")))
	f.remove("seen")
	f.wantChanged("copied", "link", "seen")
}

func TestChanged_newEntriesOfDirectories(t *testing.T) {
	f := newFixture(t, "app/a", "conf/a.conf", "role/tasks/main.yml", "role/README.md", "sent/deep/a")
	f.must(os.Symlink("..", f.path("role/tasks/loop")))
	f.must(os.Mkdir(f.path("role/files"), 0o755))
	f.run(f.use(job.UseListed, ".", "app", "conf|*.conf"), f.use(job.UseRole, "role"), f.use(job.UseTree, "sent"),
		f.use(job.UseLookedAt, "role/files"))
	for _, name := range []string{"app/.swcrc", "app/caf\xe9", "app/new/a", "conf/b.conf", "role/files/a", "sent/deep/b"} {
		f.wantAfterEdit(name, strings.Replace(name, "\xe9", "\U0010FFE9", 1))
	}
	for _, name := range []string{"app/a", "app/.a.swp", "conf/b.txt", "conf/.b.conf", "role/README.md", "role/tests/a", "new.tf"} {
		f.wantAfterEdit(name)
	}

	f.remove("role/files") // A checkout lacks an empty directory.
	plan, err := os.Create(f.path("saved.out"))
	f.must(err)
	archive := zip.NewWriter(plan)
	_, err = archive.Create("tfplan")
	f.must(err)
	f.must(archive.Close())
	f.wantChanged()
}

func TestChanged_saysWhyAndTellsOneEditFromTheNext(t *testing.T) {
	f := newFixture(t, "gone", "edited")
	f.run(f.use(job.UseRead, "gone", "edited"))
	f.remove("gone")
	f.write("edited", "1")
	first := f.files.Changed(f.Layout)
	f.write("edited", "2")
	if second := f.files.Changed(f.Layout); first[0].Why != "" || first[1].Why != WhyMissing || first[0].Digest == second[0].Digest {
		t.Errorf("first %v, then %v", first, second)
	}

	// A run that fails without the file leaves it a change, and one that succeeds does not.
	for range 2 {
		f.finish(Before(f.Layout), Run{Uses: f.use(job.UseLookedAt, "gone"), Failed: true})
		f.wantChanged("gone")
	}
	f.run(f.use(job.UseLookedAt, "gone"))
	f.wantChanged()
}

func TestChanged_whatCannotBeReadCountsEveryTime(t *testing.T) {
	f := newFixture(t)
	// Not even root can read this from its start.
	f.must(os.Symlink("/proc/self/mem", f.path("locked")))
	f.run(f.use(job.UseRead, "locked"))
	if changes := f.files.Changed(f.Layout); len(changes) != 1 || !strings.HasPrefix(changes[0].Why, "it cannot be read: ") {
		t.Errorf("changes = %v", changes)
	}
}

func TestAfter_whatChangedDuringTheRunIsAChange(t *testing.T) {
	f := newFixture(t, "a", "b", "dir/a")
	before, uses := Before(f.Layout), slices.Concat(f.use(job.UseRead, "a", "b"), f.use(job.UseListed, "dir"))
	for _, name := range []string{"site.yml", "a", "b", "dir/b"} {
		f.write(name, "new")
	}
	uses = append(uses, f.use(job.UseRead, "b")...) // Another attempt or slice got the new one.
	f.write("b", "old")
	f.finish(before, Run{Uses: uses})
	f.wantChanged("a", "b", "dir/b", "site.yml")

	f.run([]job.FileUse{{Use: job.UseUnknown}})
	f.wantChanged("site.yml")
}

func TestAfter_whatTheRunWroteStaysItsOwnUntilSomeoneEditsIt(t *testing.T) {
	f := newFixture(t)
	missing := f.use(job.UseLookedAt, "out")
	f.write("out/read", "made")
	f.write("out/unread", "made")
	f.run(missing, f.use(job.UseWritten, "out/read", "out/unread"), f.use(job.UseRead, "out/read"))
	for range 2 {
		f.wantChanged()
		f.wantAfterEdit("out/unread")
		f.wantAfterEdit("out/read", "out/read")
		f.wantAfterEdit("out/other", "out/other")
		f.must(os.Rename(f.path("out"), f.path("away")))
		f.wantChanged()
		f.must(os.Rename(f.path("away"), f.path("out")))
		f.run(f.use(job.UseListed, "out"), f.use(job.UseRead, "out/read"))
	}

	f.write("out/read", "edited")
	f.run(f.use(job.UseRead, "out/read"))
	f.run(f.use(job.UseRead, "out/read"), f.use(job.UseWritten, "out/read")) // Touched, as far as anyone can tell.
	f.remove("out/read")
	f.wantChanged("out/read")
}

func TestAfter_aNamedFileCountsAsTheRunLeftIt(t *testing.T) {
	f := newFixture(t, "vars.yml", "inv/hosts", "dist/app.js")
	f.InputPaths["var_files[0]"], f.InputPaths["inventory_files[0]"] = f.path("vars.yml"), f.path("inv/hosts")
	f.Inventories, f.Watch = []string{"inventory_files[0]"}, []string{f.path("dist/*.js")}
	before := Before(f.Layout)
	written := []string{"vars.yml", "inv/host_vars/a.yml", "dist/app.js"}
	for _, name := range written {
		f.write(name, "made")
	}
	f.finish(before, Run{Uses: f.use(job.UseWritten, written...)})
	f.wantChanged()
	f.wantAfterEdit("dist/app.js", "dist/app.js")
	for _, name := range written {
		f.remove(name)
	}
	f.wantChanged("inv/host_vars/a.yml", "vars.yml")
}

func TestAfter_keepsFewFilesThatNothingUses(t *testing.T) {
	f := newFixture(t, "listed/a")
	uses := f.use(job.UseListed, "listed")
	f.write("listed/b", "made")
	uses = append(uses, f.use(job.UseWritten, "listed/b")...)
	for i := range maxUnusedWritten {
		uses = append(uses, job.FileUse{Use: job.UseWritten, Path: f.path(fmt.Sprint("node_modules/", i)), Digest: "x"})
	}
	f.run(uses)
	f.wantChanged()
	if len(f.files.Paths) != 3 {
		t.Errorf("the record has %d paths", len(f.files.Paths))
	}
}

func TestAfter_refusesTooManyFiles(t *testing.T) {
	f := newFixture(t)
	uses := make([]job.FileUse, filestate.MaxFiles+1)
	for i := range uses {
		uses[i] = job.FileUse{Use: job.UseLookedAt, Path: f.path(fmt.Sprint("big/", i)), Digest: filestate.File}
	}
	var err error
	if f.files, err = Before(f.Layout).After(f.Layout, Run{Uses: uses}, Files{}); err == nil {
		t.Error("no error")
	}
	f.wantChanged("site.yml")
}

func TestAfter_outsideTheProjectALocalModuleCountsOnlyWhatItReads(t *testing.T) {
	f := newFixture(t, "../../data/read")
	uses := slices.Concat(f.use(job.UseRead, "../../data/read"), f.use(job.UseListed, "../../data"),
		f.use(job.UseLookedAt, "../../data/flag", "flag"))
	for i := range uses {
		uses[i].ByModule = true
	}
	f.run(uses)
	f.wantAfterEdit("../../data/read", f.path("../../data/read"))
	f.wantAfterEdit("../../data/flag")
	f.wantAfterEdit("flag", "flag")
}

func TestAfter_aPartialRunForgetsNothing(t *testing.T) {
	f := newFixture(t, "motd", "role/tasks/main.yml")
	f.run(f.use(job.UseRead, "motd"), f.use(job.UseLookedAt, "files/motd"), f.use(job.UseRole, "role"))
	for _, name := range []string{"motd", "files/motd", "role/files/new"} {
		f.write(name, "new")
	}
	f.finish(Before(f.Layout), Run{Partial: true})
	f.wantChanged()
	for _, name := range []string{"motd", "files/motd", "role/files/new", "role/files/newer"} {
		f.wantAfterEdit(name, name)
	}
	f.run()
	f.wantAfterEdit("motd")
}

func TestRebased_aWatchPatternIsNoChangeByItself(t *testing.T) {
	f := newFixture(t, "app [v2]/src/a.c", "dist/a.js")
	f.run()
	f.Watch = []string{f.path("app [v2]/**/*.c"), f.path("dist")}
	f.wantChanged()
	f.files = f.files.Rebased(f.Layout)
	f.wantAfterEdit("app [v2]/src/a.h")
	for _, name := range []string{"app [v2]/src/a.c", "app [v2]/new/b.c", "dist/b.js"} {
		f.wantAfterEdit(name, name)
	}
}

func TestChanged_anotherWorkingDir(t *testing.T) {
	f := newFixture(t, "motd", "v1/roles/app/main.yml", "v2/roles/app/main.yml", "v3/roles/app/main.yml", "empty/x")
	f.write("v3/roles/app/main.yml", "other")
	f.WorkingDir = f.path("v1")
	f.run(f.use(job.UseRead, "motd"), f.use(job.UseRole, "v1/roles/app"), f.use(job.UseConfigured, "v1/roles"))
	f.WorkingDir = f.path("v3")
	f.wantChanged("v3/roles/app/main.yml")
	f.WorkingDir = f.path("v2")
	f.wantChanged()
	f.files = f.files.Rebased(f.Layout)
	f.wantAfterEdit("v1/roles/app/main.yml")
	f.wantAfterEdit("v2/roles/app/new.yml", "v2/roles/app/new.yml")

	// From the playbook's directory, only what the configuration leads to has to be in the new one.
	f.WorkingDir = f.Root
	f.run(f.use(job.UseRead, "motd"))
	f.WorkingDir = f.path("empty")
	f.wantChanged()
	f.wantAfterEdit("empty/motd", "empty/motd")
	f.WorkingDir = f.Root
	f.run(f.use(job.UseRead, "v1/roles/app/main.yml"), f.use(job.UseConfigured, "v1/roles"))
	f.WorkingDir = f.path("empty")
	f.wantChanged("empty/v1/roles/app/main.yml")
}

func TestAfter_whatOneAttemptMadeTheNextMayFind(t *testing.T) {
	f := newFixture(t)
	first := f.use(job.UseLookedAt, "out", "out/a")
	f.write("out/a", "first")
	overtaken := f.use(job.UseWritten, "out/a")
	f.write("out/a", "last")
	f.run(first, f.use(job.UseWritten, "out/a"), overtaken, f.use(job.UseLookedAt, "out"), f.use(job.UseRead, "out/a"))
	f.wantChanged()
}
