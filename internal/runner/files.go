package runner

import (
	"path/filepath"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// fileUses returns the uses in a Files event. They share the event's slice of hosts.
func fileUses(event job.Event) []job.FileUse {
	for i := range event.Files {
		event.Files[i].Hosts = event.Hosts
	}
	return event.Files
}

// watchedDirs returns, for each watch pattern, the path before its first wildcard.
func (r *Runner) watchedDirs(spec Spec) []string {
	dirs := r.AbsAll(spec.Watch)
	for i := range dirs {
		// A directory whose own name holds brackets is no pattern.
		for strings.ContainsAny(dirs[i], "*?[{") && filestate.Kind(dirs[i]) == filestate.Missing {
			dirs[i] = filepath.Dir(dirs[i])
		}
	}
	return dirs
}
