package fingerprint

import (
	"os"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// storedProject is the project of the records in testdata. Each of its files holds "old".
func storedProject(t *testing.T, record string) *fixture {
	f := newFixture(t, "motd", "roles/web/tasks/main.yml", "roles/web/files/.swcrc", "group_vars/web.yml", "conf.d/a", "app/a",
		"out/made", "watched.txt", "prod.tfvars.json")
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
		f.wantAfterEdit(name, name)
	}
	for _, name := range []string{"README.md", "roles/web/README.md", "conf.d/a", "out/made"} {
		f.wantAfterEdit(name)
	}
}

func TestFormat1_rerunsNothingAndGoesOnNoticing(t *testing.T) {
	f := storedProject(t, "format-1.json")
	f.wantStoredProjectNoticed()
	f.files = f.files.Rebased(f.Layout)
	f.load(f.stored())
	f.wantStoredProjectNoticed()
	f.wantAfterEdit("roles/web/files/.swcrc")

	// A run on some hosts brings today's format, with all that the first knew.
	f.finish(Before(f.Layout), Run{SkippedHosts: []string{"a"}})
	if f.files.Format != format || strings.Contains(f.stored(), "learnt") {
		t.Errorf("record = %s", f.stored())
	}
	f.wantStoredProjectNoticed()
	f.wantAfterEdit("roles/web/files/.swcrc", "roles/web/files/.swcrc")
}

// If this fails, the format has changed: give it a new number and a new file, and go on reading this one.
func TestFormat2_isReadAndWritten(t *testing.T) {
	f := storedProject(t, "format-2.json")
	stored := f.stored()
	f.wantAfterEdit("roles/web/files/.swcrc", "roles/web/files/.swcrc a b")
	for i := range f.files.HostSets {
		f.files.HostSets[i] = nil
	}
	f.wantStoredProjectNoticed()

	f.Secrets = []string{"s3cret"}
	f.run(f.use(job.UseRead, "motd", "group_vars/web.yml"), f.use(job.UseLookedAt, "files/motd", "keys/s3cret"),
		f.use(job.UseExecutable, "motd"), f.use(job.UseLink, "motd"), on([]string{"a", "b"}, f.use(job.UseRole, "roles/web")),
		f.use(job.UseListed, "app", "conf.d|*"), f.use(job.UseWritten, "out/made"),
		f.use(job.UseNever, "facts"), f.use(job.UseConfigured, "vendor"))
	if f.stored() != stored {
		t.Errorf("record = %s", f.stored())
	}
}
