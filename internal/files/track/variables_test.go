package track

import (
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func read(variables ...string) (uses []job.FileUse) {
	for _, name := range variables {
		uses = append(uses, job.FileUse{Use: job.UseVariable, Path: name})
	}
	return uses
}

func TestChanged_variablesThatTheRunRead(t *testing.T) {
	f := newFixture(t)
	all := func(value string) job.Env {
		return job.Env{"VERSION": value, "UNREAD": value, "HOME": value, "VAULT_TOKEN": value, "SET": value}
	}
	f.Environment = Environment{Inherited: all("first-value"), Set: job.Env{"SET": "x"}}
	f.run(read("VERSION", "HOME", "VAULT_TOKEN", "SET", "UNSET"))
	f.wantChanged()
	if stored := f.unpacked(); strings.Contains(stored, "first-value") ||
		strings.Contains(stored, disk.Text("first-value")) {
		t.Errorf("state gives the value away: %s", stored)
	}

	f.Environment.Inherited = all("second").With(job.Env{"UNSET": ""})
	f.wantChanged("$UNSET", "$VERSION")
	f.Environment.Ignored = []string{"UNSET"}
	f.wantChanged("$VERSION")
}

func TestChanged_tagsFromTheEnvironment(t *testing.T) {
	f := newFixture(t)
	f.Environment.Tags = job.Env{job.SkipTagsVariable: "app"}
	f.run()
	f.wantChanged()
	f.Environment.Tags = nil
	f.wantChanged("$" + job.SkipTagsVariable)
}
