package track

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestTable_decidesWhichReadFilesCount(t *testing.T) {
	counts := []string{
		"../common/motd", ".terraform/modules/m/motd", "role/files/main.tf", "role/README.md", "app/.DS_Store",
		"prod.tfvars.json", "tfplan-vars.yml", "network.tfstate", "watched.tf", "main.tf", "role/.env",
	}
	inHome := []string{"../../.ansible/roles/r/x", "../../.ssh/id.pub", "../../data/a"}
	never := []string{
		".terraform/ansible/galaxy/x", "terraform.tfstate", "terraform.tfstate.d/prod/terraform.tfstate", "key",
		"logs/a.log", "facts/web-1", "ansible.log", "ignored/a", "role/.terragrunt-source-manifest",
		"../../.ansible/collections/ansible_collections/a/b/plugins/filter/c.py",
	}
	f := newFixture(t, slices.Concat(counts, inHome, never)...)
	f.Excluded, f.Ignore = []string{f.path("key"), f.path(".terraform/ansible")}, []string{f.path("ign*")}
	f.Watch = []string{f.path("watched.tf")}
	for i, name := range []string{"tfplan-vars.yml", "network.tfstate", "terraform.tfstate"} {
		f.InputPaths[fmt.Sprintf("var_files[%d]", i)] = f.path(name)
	}
	f.run(f.use(job.UseRead, slices.Concat(counts, inHome, never)...),
		f.use(job.UseNever, "facts", "ansible.log", ".."))
	f.wantChanged()
	for _, name := range counts {
		f.wantAfterEdit(name, name)
	}
	for _, name := range inHome {
		f.wantAfterEdit(name, strings.Replace(name, "../..", "~", 1))
	}
	for _, name := range never {
		f.wantAfterEdit(name)
	}
}

func TestTable_aStateIsTheConfigurationsOwnIfItHoldsTheResource(t *testing.T) {
	const state = `{"version": 4, "terraform_version": "1.15.5", "serial": %d, "resources": [{"id": %q}]}`
	f := newFixture(t)
	write := func(serial int) {
		f.write("../states/own.tfstate", fmt.Sprintf(state, serial, f.ID))
		f.write("../states/network.tfstate", fmt.Sprintf(state, serial, "another"))
	}
	write(1)
	f.run(f.use(job.UseRead, "../states/own.tfstate", "../states/network.tfstate"))
	write(2)
	f.wantChanged("../states/network.tfstate")
}

func TestTable_isPrintedInTheGuide(t *testing.T) {
	guide, err := os.ReadFile("../../../templates/guides/reruns.md")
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
	for _, name := range []string{
		"app/.swcrc", "app/caf\xe9", "app/new/a", "conf/b.conf", "role/files/a", "sent/deep/b",
	} {
		f.wantAfterEdit(name, strings.Replace(name, "\xe9", "\U0010FFE9", 1))
	}
	for _, name := range []string{
		"app/a", "app/.a.swp", "conf/b.txt", "conf/.b.conf", "role/README.md", "role/tests/a", "role/files/.gitkeep",
	} {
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
	if second := f.files.Changed(f.Layout); first[0].Why != "" || first[1].Why != WhyMissing ||
		first[0].Digest == second[0].Digest {
		t.Errorf("first %v, then %v", first, second)
	}

	// A run that fails without the file leaves it a change, and one that succeeds does not.
	for range 2 {
		f.finish(f.before(), Run{Uses: f.use(job.UseLookedAt, "gone"), Failed: true})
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
	if changes := f.files.Changed(f.Layout); len(changes) != 1 ||
		!strings.HasPrefix(changes[0].Why, "it cannot be read: ") {
		t.Errorf("changes = %v", changes)
	}
}

func TestAfter_whatChangedDuringTheRunIsAChange(t *testing.T) {
	f := newFixture(t, "a", "b", "dir/a")
	before, uses := f.before(), slices.Concat(f.use(job.UseRead, "a", "b"), f.use(job.UseListed, "dir"))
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
	before := f.before()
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
	if len(f.record().Paths) != 3 {
		t.Errorf("the record has %d paths", len(f.record().Paths))
	}
}

func TestAfter_outsideTheProjectOnlyContentCounts(t *testing.T) {
	f := newFixture(t, "../../data/sent", "../../.aws/credentials", "opened", "../../venv/lib/module.py")
	f.run(f.use(job.UseRead, "../../data/sent"), f.use(job.UseLookedAt, "../../data/flag", "flag"),
		f.use(job.UseListed, "../../data"), f.use(job.UseInstallation, "../../venv"),
		incidental(f.use(job.UseRead, "../../.aws/credentials", "opened", "../../venv/lib/module.py", "/etc/passwd")))
	f.wantAfterEdit("../../data/sent", "~/data/sent")
	f.wantAfterEdit("flag", "flag")
	f.wantAfterEdit("opened", "opened")
	for _, name := range []string{"../../data/flag", "../../.aws/credentials", "../../venv/lib/module.py"} {
		f.wantAfterEdit(name)
	}
	if strings.Contains(f.unpacked(), "/etc/passwd") {
		t.Error("a file of the machine is in the record")
	}
}

func TestAfter_aPartialRunForgetsNothing(t *testing.T) {
	f := newFixture(t, "motd", "role/tasks/main.yml")
	f.run(f.use(job.UseRead, "motd"), f.use(job.UseLookedAt, "files/motd"), f.use(job.UseRole, "role"))
	for _, name := range []string{"motd", "files/motd", "role/files/new"} {
		f.write(name, "new")
	}
	f.finish(f.before(), Run{Partial: true})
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
	f.Watch, f.WatchIsNew = []string{f.path("app [v2]/**/*.c"), f.path("dist")}, true
	f.wantChanged()
	f.rebase()
	f.WatchIsNew = false
	f.wantAfterEdit("app [v2]/src/a.h")
	for _, name := range []string{"app [v2]/src/a.c", "app [v2]/new/b.c", "dist/b.js"} {
		f.wantAfterEdit(name, name)
	}
}

func TestChanged_anotherWorkingDir(t *testing.T) {
	f := newFixture(t, "v1/x", "v2/x")
	f.Working = f.path("v1")
	f.run()
	f.wantChanged()
	f.Working = f.path("v2")
	f.wantChanged("working_dir")
}

func TestChanged_inACheckoutThatMoved(t *testing.T) {
	for _, hasGit := range []bool{true, false} {
		f := newFixture(t, "motd", "../roles/web/tasks/main.yml", "dist/a.js")
		if !hasGit {
			f.remove("../.git")
		}
		f.Places, f.Watch = paths.Find(f.Terraform, f.Playbook, f.Working), []string{f.path("dist/*")}
		f.run(f.use(job.UseRead, "motd"), f.use(job.UseRole, "../roles/web"))
		old := f.moveTo(filepath.Join(f.Home, ".atlantis/repos/7/default"))
		f.wantChanged()
		f.wantAfterEdit("../roles/web/tasks/main.yml", "../roles/web/tasks/main.yml")
		f.wantAfterEdit("dist/b.js", "dist/b.js")

		// What the old checkout has does not count.
		f.write(old+"/infra/motd", "old")
		f.remove("motd")
		f.wantChanged("motd")
	}
}

func TestChanged_inAnotherHome(t *testing.T) {
	f := newFixture(t, "../../.ansible/roles/web/tasks/main.yml")
	f.run(f.use(job.UseRole, "../../.ansible/roles/web"))
	home := paths.Resolve(t.TempDir())
	f.must(os.Rename(f.Home+"/.ansible", home+"/.ansible"))
	t.Setenv("HOME", home)
	f.moveTo(home + "/src/repo")
	f.wantChanged()
	f.wantAfterEdit(home+"/.ansible/roles/web/tasks/main.yml", "~/.ansible/roles/web/tasks/main.yml")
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
