package transfer

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func missing(use job.FileUse) bool { return use.Use == job.UseMissing }

// requirementsDir returns the directory that ansible.Programs.Requirements installs into.
func requirementsDir(file, cacheDir, workingDir string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	origin, err := filepath.Rel(cacheDir, workingDir)
	key := sha256.Sum256(fmt.Appendf(nil, "%q %s", origin, content))
	return filepath.Join(cacheDir, fmt.Sprintf("%x", key[:10])), err
}
