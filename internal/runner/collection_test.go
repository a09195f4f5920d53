package runner

import (
	"errors"
	"os"
	"testing"
)

func TestCollectionPlaybook_isAQualifiedNameThatNoFileHas(t *testing.T) {
	r := &Runner{Root: t.TempDir()}
	if err := errors.Join(os.WriteFile(r.Abs("acme.ops.file"), nil, 0o600),
		os.Mkdir(r.Abs("acme.ops.dir"), 0o700)); err != nil {
		t.Fatal(err)
	}
	for playbook, label := range map[string]string{
		"acme.ops.base": "acme.ops.base", "acme.ops.base.yml": "acme.ops.base",
		"acme.ops.db.backup": "acme.ops.db.backup",
		"acme.ops.dir":       "acme.ops.dir",
	} {
		spec := Spec{Playbook: Playbook{Path: playbook}}
		want := Paths{CollectionPlaybook: playbook, PlaybookDir: r.Root, WorkingDir: r.Root}
		if got := r.Paths(spec); got != want || len(r.Missing(spec)) > 0 || spec.Label() != label {
			t.Errorf("%s has the paths %+v and the label %s, and lacks %v", playbook, got, spec.Label(),
				r.Missing(spec))
		}
	}
	for _, playbook := range []string{
		"acme.ops.file", "./acme.ops.base", "site.prod.yml", "site.yml", "acme.ops", "v1.2.3",
	} {
		if got := r.JobPlaybook(playbook); got != r.Abs(playbook) {
			t.Errorf("%s is taken for %s", playbook, got)
		}
	}
}
