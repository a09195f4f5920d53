package ansible

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/observe"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const receiptFile = "receipt.json"

// receipt says what an installation of requirements was made from, and what it holds.
type receipt struct {
	// Sources are the files that ansible-galaxy used. Their paths are keys, so that the project may move.
	Sources []job.FileUse
	// Installed holds the digest of each file, by its path in the installation.
	Installed map[string]string
}

func (p Programs) writeReceipt(dir string, uses []job.FileUse) error {
	r := receipt{Sources: slices.Clone(uses), Installed: map[string]string{}}
	for i, use := range uses {
		r.Sources[i].Path = p.Places.Key(use.Path)
	}
	for file := range disk.Files(dir, nil) {
		// A collection's tests may hold a state or a plan, which is never sent to a container.
		if paths.TerraformFileByName(file) != paths.State && paths.TerraformFileByContent(file) == paths.NotTerraforms {
			r.Installed[file[len(dir):]] = disk.Content(file)
		}
	}
	encoded, _ := json.Marshal(r) // It is plain data.
	return os.WriteFile(filepath.Join(dir, receiptFile), encoded, 0o644)
}

// installed returns the files that an installation was made from, and tells whether it is whole and they are the same.
func (p Programs) installed(dir string) (uses []job.FileUse, isCurrent bool) {
	var r receipt
	encoded, err := os.ReadFile(filepath.Join(dir, receiptFile))
	if err != nil || json.Unmarshal(encoded, &r) != nil || r.Installed == nil {
		return nil, false
	}
	for file, digest := range r.Installed {
		if disk.Content(dir+file) != digest {
			return nil, false
		}
	}
	for i, use := range r.Sources {
		r.Sources[i].Path = p.Places.Locate(use.Path)
	}
	uses = p.withoutOfflineSources(r.Sources)
	return uses, observe.StillHold(uses)
}

// withoutOfflineSources drops the sources outside the project that are gone. Like a server that is down, they do not
// make an installation stale. A file that has left a directory of sources does.
func (p Programs) withoutOfflineSources(uses []job.FileUse) []job.FileUse {
	listed := map[string]bool{}
	for _, use := range uses {
		listed[use.Path] = listed[use.Path] || use.Use == job.UseListed && disk.Kind(use.Path) == disk.Dir
	}
	return slices.DeleteFunc(uses, func(use job.FileUse) bool {
		isGone := !use.Missing() && disk.Kind(use.Path) == disk.Missing
		return isGone && !p.Places.InProject(use.Path) && !listed[filepath.Dir(use.Path)]
	})
}
