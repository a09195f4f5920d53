package send

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestARunStopsWhereALocalOneWouldDiffer(t *testing.T) {
	m := newMachine(t, map[string]string{
		"infra/play/site.yml": "", "infra/play/key": loginKey, "infra/play/files/key": loginKey,
		"infra/play/.git/HEAD":              "",
		"infra/play/.terraform/modules/m/x": "", "infra/play/out": "-> ../../outside",
		"infra/play/__pycache__/a.pyc": "",
		"infra/main.tf":                "", "infra/a.pub": "", "outside/file": "", "home/.ansible/plugins/p": "",
		"infra/play/vars/a.tfvars": "",
		"home/.secrets/db":         "", "home/keys/a.pub": "", "home/.one/file": "",
	})
	m.playbookIn("infra/play")
	m.rules.Patterns = []string{m.path("home/.kube"), m.path("home/.one/file")}
	s := m.selection()
	m.write(map[string]string{"infra/play/made meanwhile": ""})
	sought := func(name string) job.FileCheck {
		return job.FileCheck{Use: job.CheckSought, Path: m.top + "/" + name, Content: true}
	}
	listed := func(name, pattern string) job.FileCheck {
		return job.FileCheck{Use: job.CheckListed, Path: m.path(name), Pattern: pattern, Content: true}
	}
	written := func(name string) job.FileCheck {
		return job.FileCheck{Use: job.CheckWrite, Path: paths.From(m.top, name)}
	}
	for _, c := range []struct {
		check job.FileCheck
		want  string
	}{
		{sought("infra/play/../main.tf"), `add "main.tf" to controller.files`},
		{sought("outside/file"), `add "../outside/file"`},
		{sought("infra/play/out/file"), `add "play/out/file"`},
		{sought("infra/play/.terraform/modules/m/x"), `add "play/.terraform/modules/m/x"`},
		{sought("infra/play/key"), "never sent to a controller, even with controller.files, since it is a key"},
		{sought("infra/play/.git/HEAD"), "git's own directory"},
		{sought("home/.secrets/db"), `add "~/.secrets/db"`},
		{job.FileCheck{Use: job.CheckSought, Path: "/etc/passwd", Content: true, Plugin: true}, `add "/etc/passwd"`},
		{job.FileCheck{Use: job.CheckKey, Path: m.path("home/.secrets/db")}, "a variable names the key ~/.secrets/db"},
		{listed("infra", "*.pub"), `add "a.pub"`},
		{listed("", "out*"), `add "../outside"`},
		{listed("home/keys", "*.pub"), `add "~/keys/a.pub"`},
		{listed("infra/play/files", ""), "since it is a key"},
		{listed("infra/play/vars", ""), `add "play/vars/a.tfvars"`},
		{written("outside/new"), `add "../outside" to controller.files`},
		{written("home/.secrets/new"), `add "~/.secrets"`},
		{written("home/.one/other"), `add "~/.one"`},
		{written("infra/main.tf"), `add "main.tf"`},
		{written("infra/play/.git/config"), "git's own directory"},
		{written("/etc/new"), `add "/etc/new"`},

		{check: listed("infra", "*.yml")},
		{check: listed("infra/play", "")},
		{check: sought("infra/play/group_vars")},
		{check: sought("infra/play/site.yml")}, // The run removed it.
		{check: sought("infra/play/made meanwhile")},
		{check: sought("infra/play/__pycache__/a.pyc")},
		{check: sought("home/.ansible/plugins/p")},
		{check: job.FileCheck{Use: job.CheckSought, Path: m.path("home/.secrets/db")}}, // A library's own look.
		{check: job.FileCheck{Use: job.CheckSought, Path: "/etc/passwd", Content: true}},
		{check: job.FileCheck{Use: job.CheckSought, Path: "/var/tmp", Module: true}},
		{check: written("infra/new/file")},
		{check: written("home/.kube/config")},
		{check: written("home/.one/file")},
		{check: written("home/.one/x.ansible_lockfile")},
		{check: written("home/.cache/pip/x")},
		{check: written("/var/tmp/scratch")},
		{check: written("/dev/shm/x")},
	} {
		err := s.Check(c.check)
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: %v, want %q", c.check, err, c.want)
		}
	}
}

func TestTheImagesFilesAreNotTracked(t *testing.T) {
	m := newMachine(t, map[string]string{"infra/site.yml": "", "home/.aws/config": ""})
	ours := []job.FileUse{
		{Use: job.UseRead, Path: m.path("infra/site.yml"), Digest: "x"},
		{Use: job.UseLookedAt, Path: m.path("roles"), Digest: disk.Missing},
		{Use: job.UseUnknown},
	}
	got := m.selection().Ours(append([]job.FileUse{
		{Use: job.UseRead, Path: "/runner/roles/r/main.yml", Digest: "x"},
		{Use: job.UseLookedAt, Path: m.path("home/.aws/config"), Digest: disk.Missing},
		{Use: job.UseWritten, Path: m.path("home/.cache/x"), Digest: "x"},
	}, ours...))
	if fmt.Sprint(got) != fmt.Sprint(ours) {
		t.Errorf("%+v", got)
	}
}
