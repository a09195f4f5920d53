package track

import (
	"fmt"
	"slices"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestChanged_namesTheHostsThatDependOnAFile(t *testing.T) {
	f := newFixture(t, "web/tasks/main.yml", "db/tasks/main.yml", "both", "vars.yml")
	web, db := []string{"web-1", "web-2"}, []string{"db-1"}
	f.run(on(web, f.use(job.UseRole, "web")), on(db, f.use(job.UseRole, "db")), f.use(job.UseRead, "vars.yml"),
		on(web, f.use(job.UseRead, "both", "vars.yml")), on(db, f.use(job.UseRead, "both")))
	check := func() {
		t.Helper()
		f.wantChanged()
		f.wantAfterEdit("web/tasks/main.yml", "web/tasks/main.yml web-1 web-2")
		f.wantAfterEdit("db/files/new", "db/files/new db-1")
		f.wantAfterEdit("both", "both db-1 web-1 web-2")
		f.wantAfterEdit("vars.yml", "vars.yml")
	}
	check()

	// A run on db-1 alone loads the other role for no host.
	runOnDB := func() {
		idle := f.use(job.UseRole, "web")
		for i := range idle {
			idle[i].NoHost = true
		}
		uses := slices.Concat(idle, on(db, f.use(job.UseRole, "db")), on(db, f.use(job.UseRead, "both")))
		f.finish(f.before(), Run{Uses: uses, SkippedHosts: web})
	}
	f.write("db/tasks/main.yml", "new")
	runOnDB()
	check()

	// Changes that it did not bring to their hosts stay changes, however often it runs.
	for _, name := range []string{"both", "site.yml", "web/files/new"} {
		f.write(name, "new")
	}
	for range 2 {
		runOnDB()
		f.wantChanged("both db-1 web-1 web-2", "site.yml", "web/files/new web-1 web-2")
	}
}

func TestAfter_stateGrowsWithTheSetsOfHostsAndNotWithHostsTimesFiles(t *testing.T) {
	f := newFixture(t)
	hosts := make([]string, 5000)
	for i := range hosts {
		hosts[i] = fmt.Sprintf("host-%04d", i)
	}
	// Each event brings a slice of its own.
	sets := [][]string{hosts[:2500], hosts[2500:], slices.Clone(hosts[:2500])}
	var uses []job.FileUse
	for i := range 2000 {
		path := f.path(fmt.Sprint("roles/r/files/", i))
		uses = append(uses, on(sets[i%3], []job.FileUse{
			{Use: job.UseLookedAt, Path: path, Digest: "file"},
			{Use: job.UseRead, Path: path, Digest: "0123456789abcdef"},
		})...)
	}
	f.run(uses)
	if size := len(f.stored()); len(f.record().HostSets) != 2 || size > 50_000 {
		t.Errorf("%d sets, %d bytes", len(f.record().HostSets), size)
	}
}
