package controller

import (
	"context"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/observe"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

const usesPerEvent = 2000

// observeFiles arranges for the plugins to note the files that Ansible uses, and digests each at its first use.
// finish sends the uses, however the playbook ended, and fails if they are not complete.
func (a *attempt) observeFiles(manifest *ansible.FilesManifest) (finish func() error, err error) {
	manifest.NotesFile = a.programs.Workspace.Path("notes")
	manifest.DiscoverFiles = a.job.Purpose == job.DiscoverFiles
	notes, err := observe.Follow(manifest.NotesFile)
	if err != nil {
		return nil, err
	}
	return func() error {
		uses, err := notes.Finish(append(a.programs.Places.OwnDirs(), a.job.WatchedDirs...)...)
		a.sendFiles(uses)
		a.sendTies(notes.Ties())
		return err
	}, nil
}

// sendFiles sends each set of hosts once, with the uses that share it.
func (a *attempt) sendFiles(uses []job.FileUse) {
	bySet := map[*string][]job.FileUse{}
	for _, use := range uses {
		var set *string
		if len(use.Hosts) > 0 {
			set = &use.Hosts[0]
		}
		bySet[set] = append(bySet[set], use)
	}
	for _, uses := range bySet {
		for chunk := range slices.Chunk(uses, usesPerEvent) {
			a.send(event.FilesUsed{Hosts: chunk[0].Hosts, Uses: chunk})
		}
	}
}

// installRequirements returns the directory that holds the job's roles and collections, if it has any.
func (a *attempt) installRequirements(ctx context.Context) (string, error) {
	if a.job.RequirementsFile == "" {
		return "", nil
	}
	dir, uses, err := a.programs.Requirements(ctx, a.job.RequirementsFile, a.job.GalaxyDir, a.send)
	a.sendFiles(uses)
	return dir, err
}
