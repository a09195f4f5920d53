package launch

import (
	"context"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/uv"
)

// Managed is Local with an Ansible that the provider installs, for ansible_version.
type Managed struct {
	uv.Requirements
	// CacheDir is as in Local.
	CacheDir string
}

// Check makes sure that there is a place to install into. Whether uv can install shows only when it tries.
func (Managed) Check(_ context.Context, j job.Job) error {
	_, err := uv.CacheDir(Inherited().With(j.Env))
	return err
}

// Prepare installs Ansible unless it is there.
func (m Managed) Prepare(ctx context.Context, j job.Job, report func(string)) (job.Job, error) {
	env := Inherited().With(j.Env)
	binDir, err := uv.Installer{Dir: j.Root, Env: env, Report: report}.Install(ctx, m.Requirements)
	// Inventory scripts, password scripts and local commands then find this Python, which may be the only one.
	j.Env = j.Env.With(job.Env{"PATH": binDir + ":" + env["PATH"]})
	j.BinDir, j.CacheDir = binDir, m.CacheDir
	return j, err
}

// Start starts the controller.
func (m Managed) Start(ctx context.Context, j job.Job, report func(string)) (Started, error) {
	return startHere(m.Prepare(ctx, j, report))
}
