package launch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCacheDir_isTheUsersOnlyIfNobodyElseCanWriteToIt(t *testing.T) {
	const usual = ".cache/terraform-provider-ansible/prepared"
	data := t.TempDir()
	inProject := filepath.Join(data, "prepared")
	for name, c := range map[string]struct {
		prepare func(home string) error
		isUsed  bool
	}{
		"a new home":              {func(string) error { return nil }, true},
		"a home with umask 002":   {func(home string) error { return os.Chmod(home, 0o775) }, true},
		"a file in the way":       {func(home string) error { return os.WriteFile(home+"/.cache", nil, 0o600) }, false},
		"a cache for all to edit": {func(string) error { return os.Chmod(CacheDir(data), 0o777) }, false},
		"another user's home": {func(home string) error {
			if os.Getuid() != 0 {
				return os.Symlink("/", home+"/.cache")
			}
			return os.Chown(home, 1, 1)
		}, false},
	} {
		home := t.TempDir()
		t.Setenv("HOME", home)
		t.Setenv("XDG_CACHE_HOME", "")
		if err := c.prepare(home); err != nil {
			t.Fatal(err)
		}
		want := inProject
		if c.isUsed {
			want = filepath.Join(home, usual)
		}
		if got := CacheDir(data); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
	t.Setenv("HOME", "")
	if got := CacheDir(data); got != inProject {
		t.Errorf("no home: got %s", got)
	}
	if err := os.Chmod(inProject, 0o777); err != nil {
		t.Fatal(err)
	}
	if got := CacheDir(data); got != "" {
		t.Errorf("no safe place: got %s", got)
	}
}
