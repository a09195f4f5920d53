package paths

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// RequirementsDir returns the directory in cacheDir that a requirements file is installed into.
func RequirementsDir(file, cacheDir, workingDir string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	// A relative source in the file starts at the working directory, so equal files can differ in meaning.
	origin, err := filepath.Rel(cacheDir, workingDir)
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %s", origin, content))
	return filepath.Join(cacheDir, fmt.Sprintf("%x", key[:10])), nil
}
