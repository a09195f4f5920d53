package send

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestALookForWhatWasNotSentIsAnError(t *testing.T) {
	m := newMachine(t, map[string]string{
		"infra/play/site.yml": "", "infra/play/key": loginKey, "infra/play/files/key": loginKey, "infra/play/.git/HEAD": "",
		"infra/play/.terraform/modules/m/x": "", "infra/play/out": "-> ../../outside", "infra/play/__pycache__/a.pyc": "",
		"infra/main.tf": "", "infra/a.pub": "", "outside/file": "", "home/.ansible/plugins/p": "",
	})
	m.playbookIn("infra/play")
	s := m.selection()
	m.write(map[string]string{"infra/play/made meanwhile": ""})
	missing := func(name string) job.FileUse { return job.FileUse{Use: job.UseLookedAt, Path: m.top + "/" + name} }
	listed := func(name, pattern string) job.FileUse {
		return job.FileUse{Use: job.UseListed, Path: m.path(name), Pattern: pattern}
	}
	for _, c := range []struct {
		use  job.FileUse
		want string
	}{
		{missing("infra/play/../main.tf"), `add "main.tf" to controller.files`},
		{missing("outside/file"), `add "../outside/file"`},
		{missing("infra/play/out/file"), `add "play/out/file"`},
		{missing("infra/play/.terraform/modules/m/x"), `add "play/.terraform/modules/m/x"`},
		{missing("infra/play/key"), "never sent to a controller, even with controller.files, since it is a key"},
		{missing("infra/play/.git/HEAD"), "git's own directory"},
		{listed("infra", "*.pub"), `add "a.pub"`},
		{listed("", "out*"), `add "../outside"`},
		{listed("infra/play/files", ""), "since it is a key"},

		{use: listed("infra", "*.yml")},
		{use: listed("infra/play", "")},
		{use: missing("infra/play/group_vars")},
		{use: missing("infra/play/site.yml")}, // The run removed it.
		{use: missing("infra/play/made meanwhile")},
		{use: missing("infra/play/__pycache__/a.pyc")},
		{use: missing("home/.ansible/plugins/p")},
		{use: job.FileUse{Use: job.UseLookedAt, Path: "/etc/passwd"}},
		{use: job.FileUse{Use: job.UseLookedAt, Path: "/var/tmp", ByModule: true}},
	} {
		err := s.Sort([]job.FileUse{c.use}, m.path("home")).Err
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s %s: %v, want %q", c.use.Use, c.use.Path, err, c.want)
		}
	}
}

func TestTheImagesFilesAreNotTracked(t *testing.T) {
	m := newMachine(t, map[string]string{"infra/site.yml": ""})
	ours := []job.FileUse{
		{Use: job.UseRead, Path: m.path("infra/site.yml"), Digest: "x"},
		{Use: job.UseLookedAt, Path: m.path("roles"), Digest: disk.Missing},
		{Use: job.UseUnknown},
	}
	sorted := m.selection().Sort(append([]job.FileUse{
		{Use: job.UseRead, Path: "/runner/roles/r/main.yml", Digest: "x"},
		{Use: job.UseWritten, Path: m.path("lost"), Digest: "x"},
	}, ours...), "/runner")
	if fmt.Sprint(sorted.Ours) != fmt.Sprint(ours) || sorted.Warning != "../lost: "+outsideProject {
		t.Errorf("%+v", sorted)
	}
}
