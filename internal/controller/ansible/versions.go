package ansible

import (
	"regexp"

	"github.com/hashicorp/go-version"
)

// The releases of ansible-core that matter. Everything else takes them from here: the Python through the manifest,
// and scripts/tools by reading this file.
const (
	// OldestVersion is the oldest that the provider supports.
	OldestVersion = "2.14"
	// NewTemplatingVersion is the first in which a template works on a copy of a variable, and strings are not
	// templates unless they are marked. Shared forks and module zips need it.
	NewTemplatingVersion = "2.19"
	// UsualVersion is the one that messages suggest, and that most tests run on.
	UsualVersion = "2.20.3"
	// NewestVersion is the newest that the patches for speed are on for. Raise it once the tests pass on the next one,
	// and python/terraform_ansible/speed has been read beside the code that it replaces.
	NewestVersion = "2.22"
)

// IsTooOld tells whether a version, such as "2.13.0rc1", is before OldestVersion or is no version.
func IsTooOld(text string) bool {
	parsed, err := version.NewVersion(regexp.MustCompile(`^[\d.]*\d`).FindString(text))
	return err != nil || parsed.LessThan(version.Must(version.NewVersion(OldestVersion)))
}
