package track

import (
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestAfter_aPathWithASecretIsTrackedByItsDirectory(t *testing.T) {
	f := newFixture(t, "keys/acme-9911/id", "keys/other", "keys/a.log", "inv/hosts", "inv/host_vars/ACME_9911.yml",
		"certs/acme-9911.pem")
	f.Secrets, f.Ignore, f.Watch = []string{"acme-9911"}, []string{f.path("**/*.log")}, []string{f.path("certs/*")}
	f.InputPaths["inventory_files[0]"], f.Inventories = f.path("inv/hosts"), []string{"inventory_files[0]"}
	f.write("keys/acme-9911.made", "made")
	f.run(on([]string{"acme-9911"}, f.use(job.UseRead, "keys/acme-9911/id", "keys/other")),
		f.use(job.UseListed, "keys", "conf|acme-9911*"),
		f.use(job.UseLookedAt, "files/acme-9911"), f.use(job.UseWritten, "keys/acme-9911.made"))
	f.finish(f.before(), Run{Partial: true})
	if strings.Contains(f.unpacked(), "9911") {
		t.Errorf("the record holds it: %s", f.unpacked())
	}

	f.Secrets = nil // A refresh does not know it.
	f.wantChanged()
	f.wantAfterEdit("keys/acme-9911/id", "keys")
	f.wantAfterEdit("keys/acme-9911.new", "keys")
	f.wantAfterEdit("files/acme-9911", "files")
	f.wantAfterEdit("conf/acme-9911.conf", "conf")
	f.wantAfterEdit("certs/acme-9911.pem", "certs")
	f.wantAfterEdit("inv/host_vars/ACME_9911.yml", "inv/host_vars")
	f.wantAfterEdit("keys/a.log")
	f.remove("keys/acme-9911.made")
	f.wantChanged()
}

func TestAfter_aSecretPathThatIsEditedDuringTheRunIsAChange(t *testing.T) {
	f := newFixture(t, "keys/acme-9911")
	f.Secrets = []string{"acme-9911"}
	uses := f.use(job.UseRead, "keys/acme-9911")
	f.write("keys/acme-9911", "new")
	f.run(uses)
	f.wantChanged("keys")
}

func TestChanged_namesNoSecretThatItKnows(t *testing.T) {
	f := newFixture(t, "role/tasks/main.yml", "../../data/a", "../../data/b")
	f.Secrets = []string{"acme-9911", t.Name()} // The second is in the name of the home directory.
	f.run(f.use(job.UseRole, "role"), f.use(job.UseRead, "../../data/a"))
	f.wantAfterEdit("role/files/acme-9911", "role/files")
	f.wantAfterEdit("../../data/b")
}
