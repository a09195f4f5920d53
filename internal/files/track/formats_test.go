package track

import (
	"os"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// storedProject is the project of the records in testdata. Each of its files holds "old".
func storedProject(t *testing.T, record string) *fixture {
	f := newFixture(t, "motd", "roles/web/tasks/main.yml", "roles/web/files/.swcrc", "group_vars/web.yml", "conf.d/a",
		"app/a",
		"out/made", "watched.txt", "prod.tfvars.json", "../../.ssh/id.pub")
	f.Watch, f.InputPaths["var_files[0]"] = []string{f.path("*.txt")}, f.path("prod.tfvars.json")
	stored, err := os.ReadFile("testdata/" + record)
	f.must(err)
	f.load(string(stored))
	return f
}

func (f *fixture) wantStoredProjectNoticed() {
	f.Helper()
	f.wantChanged()
	for _, name := range []string{
		"site.yml", "motd", "files/motd", "roles/web/tasks/main.yml", "roles/web/files/new", "group_vars/web.yml",
		"conf.d/b", "app/b", "watched.txt", "new.txt",
	} {
		f.wantNoticed(name)
	}
	for _, name := range []string{"README.md", "roles/web/README.md", "conf.d/a", "out/made"} {
		f.wantAfterEdit(name)
	}
}

// wantNoticed is wantAfterEdit for a file that counts, on whichever hosts.
func (f *fixture) wantNoticed(name string) {
	f.Helper()
	files, r := f.files, f.record()
	r.HostSets = nil
	f.files = r.stored(f.Layout)
	f.wantAfterEdit(name, name)
	f.files = files
}

func TestFormats_rerunNothingAndGoOnNoticing(t *testing.T) {
	for _, name := range []string{"format-1.json", "format-2.json", "format-3.json"} {
		t.Run(name, func(t *testing.T) {
			f := storedProject(t, name)
			f.wantStoredProjectNoticed()
			f.files = f.files.Converted(func() Layout { return f.Layout })
			f.load(f.stored())
			if !strings.HasPrefix(f.stored(), `{"format":3,`) {
				t.Errorf("record = %s", f.stored())
			}
			f.wantStoredProjectNoticed()

			// A run on some hosts keeps all that was known.
			f.finish(f.before(), Run{SkippedHosts: []string{"a"}})
			f.wantStoredProjectNoticed()
		})
	}
}

func TestFormat2_keepsTheHostsOfAFile(t *testing.T) {
	storedProject(t, "format-2.json").wantAfterEdit("roles/web/files/.swcrc", "roles/web/files/.swcrc a b")
}

func TestFormat2_losesTheTemporaryFilesOfItsRun(t *testing.T) {
	f := newFixture(t)
	f.load(`{"format": 2, "named": {"playbook": "y6BrVzb69n5UsHtW"}, "working_dir": ".", "paths": {
		"/private/var/folders/T/tf-ansible-123/vars/2.json": {"kind": "file", "content": "ofWriteOnlyVars0"}}}`)
	f.files = f.files.Converted(func() Layout { return f.Layout })
	f.wantChanged()
	if strings.Contains(f.unpacked(), "ofWriteOnly") {
		t.Errorf("record = %s", f.unpacked())
	}
}

// If this fails, the format has changed: give it a new number and a new file, and go on reading this one.
func TestFormat3_isWritten(t *testing.T) {
	f := storedProject(t, "format-3.json")
	stored := f.unpacked()
	f.Secrets = []string{"s3cret"}
	f.run(f.use(job.UseRead, "motd", "group_vars/web.yml", "../../.ssh/id.pub"), read("VERSION"),
		f.use(job.UseLookedAt, "files/motd", "keys/s3cret"), f.use(job.UseExecutable, "motd"),
		f.use(job.UseLink, "motd"),
		on([]string{"a", "b"}, f.use(job.UseRole, "roles/web")), f.use(job.UseListed, "app", "conf.d|*"),
		f.use(job.UseWritten, "out/made"), f.use(job.UseNever, "facts"))
	if f.unpacked() != stored {
		t.Errorf("record = %s", f.unpacked())
	}
}

func TestChanged_aDamagedRecordPlansARun(t *testing.T) {
	f := newFixture(t)
	f.load(`{"format": 3, "packed": "AAAA"}`)
	f.wantChanged("site.yml")
}
