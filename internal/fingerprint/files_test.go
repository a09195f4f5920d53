package fingerprint

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
		t.Fatal("cannot write", path)
	}
}

func TestChanged_whichFilesCount(t *testing.T) {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", home)
	root := filepath.Join(home, "repo", "infra")
	write(t, filepath.Join(home, "repo/.git/HEAD"), "")
	layout := Layout{
		Root: root, Anchor: root, WorkingDir: root, LogDir: root + "/logs", Excluded: []string{root + "/key", root + "/.terraform/ansible/galaxy"},
	}
	counts := map[string]bool{
		"../shared/motd": true, ".terraform/modules/m/motd": true, "role/files/main.tf": true, "role/README.md": true, "../../data/motd": true,
		"../../.ansible/roles/r/x": false, ".terraform/ansible/galaxy/x": false, "terraform.tfstate": false, "main.tf": false, "key": false, "logs/a.log": false,
	}
	accesses := []job.FileUse{{Use: job.UseRead, Path: "/etc/passwd"}, {Use: job.UseRole, Path: root + "/role"}}
	for name := range counts {
		write(t, filepath.Join(root, name), "old")
		accesses = append(accesses, job.FileUse{Use: job.UseRead, Path: filepath.Join(root, name)})
	}
	if err := os.Symlink("..", root+"/role/files/loop"); err != nil {
		t.Fatal(err)
	}
	files, err := Before(layout).After(layout, accesses, Files{}, false)
	if _, tracked := files.Learnt["/etc/passwd"]; err != nil || tracked || len(files.Changed(layout)) > 0 {
		t.Fatalf("files = %+v, %v", files, err)
	}
	for name, want := range counts {
		write(t, filepath.Join(root, name), "new")
		if got := files.Changed(layout); (len(got) > 0) != want {
			t.Errorf("after an edit of %s, changed = %v", name, got)
		}
		write(t, filepath.Join(root, name), "old")
	}
}

// State holds these. If they change, every user's playbook runs again.
func TestDigestsAreThoseOfTheFirstRelease(t *testing.T) {
	got := []string{ofText("a"), ofValue(map[string]any{"b": []any{nil, true}, "a": "<é>"})}
	if want := []string{"ypeBEsobvcr6wjGz", "XE3UPR6yIRWAh2QC"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
