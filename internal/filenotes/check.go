package filenotes

import (
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

var questions = map[job.Use]func(path string) string{
	job.UseLookedAt: filestate.Kind, job.UseLink: filestate.Link,
	job.UseExecutable: filestate.Executable, job.UseRead: filestate.Content,
}

// StillHold tells whether the file system would give the same answers now, and no listed directory has a new entry.
func StillHold(uses []job.FileUse) bool {
	known := map[string]bool{}
	for _, use := range uses {
		known[use.Path] = true
	}
	return !slices.ContainsFunc(uses, func(use job.FileUse) bool {
		if ask := questions[use.Use]; ask != nil {
			return ask(use.Path) != use.Digest
		}
		if use.Use != job.UseListed {
			return false
		}
		names, err := filestate.Names(use.Path)
		return err != nil || slices.ContainsFunc(names, func(name string) bool {
			return filestate.Matches(use.Pattern, name) && !filestate.IsToolFile(name) && !known[filepath.Join(use.Path, name)]
		})
	})
}
