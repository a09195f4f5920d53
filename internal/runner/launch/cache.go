package launch

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/uv"
)

const preparedDir = "prepared"

// CacheDir returns the directory for what runs on this machine would otherwise work out again: in the user's cache, or
// else in dataDir. It holds code, so nobody else may be able to write to it. It is empty if neither place is safe.
func CacheDir(dataDir string) string {
	if base, err := uv.CacheDir(Inherited()); err == nil && makePrivate(filepath.Join(base, preparedDir)) {
		return filepath.Join(base, preparedDir)
	}
	if dir := filepath.Join(dataDir, preparedDir); makePrivate(dir) {
		return dir
	}
	return ""
}

func makePrivate(dir string) bool {
	if !isOurs(dir) || os.MkdirAll(dir, 0o700) != nil {
		return false
	}
	info, err := os.Stat(dir)
	return err == nil && info.Mode().Perm()&0o022 == 0
}

// isOurs tells whether this user owns the directory, or else its nearest parent that exists.
// Under `sudo -E`, the home is another user's.
func isOurs(dir string) bool {
	info, err := os.Stat(dir)
	if os.IsNotExist(err) {
		return isOurs(filepath.Dir(dir))
	}
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}
