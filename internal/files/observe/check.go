package observe

import (
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

var questions = map[job.Use]func(path string) string{
	job.UseLookedAt: disk.Kind, job.UseLink: disk.Link,
	job.UseExecutable: disk.Executable, job.UseRead: disk.Content,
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
		names, err := disk.Names(use.Path)
		return err != nil || slices.ContainsFunc(names, func(name string) bool {
			return paths.MatchesInPython(use.Pattern, name) && !paths.IsToolFile(name) &&
				!known[filepath.Join(use.Path, name)]
		})
	})
}
