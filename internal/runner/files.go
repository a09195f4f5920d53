package runner

import (
	"cmp"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/launch"
)

// watchedDirs returns, for each watch pattern, the path before its first wildcard.
func (r *Runner) watchedDirs(spec Spec) []string {
	dirs := r.AbsAll(spec.Watch)
	for i := range dirs {
		dirs[i], _ = paths.SplitPattern(dirs[i])
	}
	return dirs
}

// InheritedEnvironment returns those of Terraform's own variables that reach a run's Ansible.
func (r *Runner) InheritedEnvironment(spec Spec) job.Env {
	if cmp.Or(spec.Controller, r.Controller) != nil {
		return nil
	}
	return launch.Inherited()
}
