package controller

import (
	"context"
	"encoding/json"
	"os"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// observeFiles arranges for the plugins to note the files that Ansible uses. finish sends the last of the notes,
// however the playbook ended, and fails if they are not complete.
func (a *attempt) observeFiles(_ context.Context, manifest *ansible.FilesManifest) (finish func() error, err error) {
	manifest.ReadsFile, manifest.DiscoverFiles = a.programs.Workspace.Path("reads"), a.job.Purpose == job.DiscoverFiles
	return func() error {
		file, err := os.Open(manifest.ReadsFile)
		if err != nil {
			return nil
		}
		defer file.Close()
		var uses []job.FileUse
		seen := map[job.FileUse]bool{}
		for decoder := json.NewDecoder(file); ; {
			var use job.FileUse
			if decoder.Decode(&use) != nil {
				a.send(job.Event{Kind: job.Files, Files: uses})
				return nil
			}
			if !seen[use] { // Each worker notes its own.
				seen[use] = true
				uses = append(uses, use)
			}
		}
	}, nil
}

// installRequirements returns the directory that holds the job's roles and collections, if it has any.
func (a *attempt) installRequirements(ctx context.Context) (string, error) {
	if a.job.RequirementsFile == "" {
		return "", nil
	}
	return a.programs.Requirements(ctx, a.job.RequirementsFile, a.job.GalaxyDir, a.send)
}
