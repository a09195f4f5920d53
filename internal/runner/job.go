package runner

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// baseJob returns the part of a job that says where and with what Ansible starts.
func (r *Runner) baseJob(spec Spec) job.Job {
	found := r.Paths(spec)
	j := job.Job{
		Purpose: spec.Purpose, Root: r.Root, WorkingDir: found.WorkingDir, PlaybookDir: found.PlaybookDir,
		Env: r.Environment.With(spec.Environment), DefaultConfig: found.Config,
		VaultPasswords: map[string]string{}, VaultPasswordFile: r.Abs(spec.VaultPasswordFile),
	}
	j.Program = spec.Compat.Program
	if strings.Contains(j.Program, "/") {
		j.Program = r.Abs(j.Program)
	}
	// A file that the run chose takes precedence over the provider's ANSIBLE_CONFIG, and over an inherited one.
	chosen := spec.WorkingDir != "" || spec.Environment["ANSIBLE_CONFIG"] != ""
	if chosen && found.Config != "" {
		j.Env["ANSIBLE_CONFIG"] = found.Config
	} else if config := r.Environment["ANSIBLE_CONFIG"]; config != "" {
		j.Env["ANSIBLE_CONFIG"] = r.Abs(config)
	}
	maps.Copy(j.VaultPasswords, r.VaultPasswords)
	maps.Copy(j.VaultPasswords, spec.VaultPasswords)
	return j
}

// job returns the job for the run's next attempt.
func (r *run) job() (job.Job, error) {
	spec, j := r.spec, r.runner.baseJob(r.spec)
	if spec.Playbook.Content == "" {
		j.Playbooks = []string{r.runner.JobPlaybook(spec.Playbook.Path)}
	}
	for _, playbook := range spec.Compat.LaterPlaybooks {
		j.Playbooks = append(j.Playbooks, r.runner.JobPlaybook(playbook))
	}
	j.NativeOutput = spec.Compat.NativeOutput
	j.PlaybookContent = spec.Playbook.Content
	j.Options = spec.Options
	j.StockTransport = r.runner.StockTransport
	j.RequirementsFile = r.runner.Abs(spec.RequirementsFile)
	j.GalaxyDir = r.runner.GalaxyDir()
	j.WatchedDirs = r.runner.watchedDirs(spec)
	j.OnUnreachable = cmp.Or(spec.Purpose.Policy().OnUnreachable, spec.OnUnreachable)
	j.PendingHandlers = r.pending
	j.Sliced = spec.sliced()
	for _, value := range r.runner.secretsThatAnsibleGets(spec) {
		j.Secrets = append(j.Secrets, value.Text)
	}
	j.Secrets = slices.Compact(slices.Sorted(slices.Values(j.Secrets)))
	j.Inventory = job.Inventory{
		UseConfigured: spec.UseConfiguredInventory, Files: r.runner.AbsAll(spec.InventoryFiles),
		Texts: spec.InventoryTexts,
		Limit: spec.Limit, SkipHosts: spec.SkipHosts, OnlyHosts: spec.OnlyHosts,
		Dir:      cmp.Or(spec.Earlier.InventoryDir, r.runner.InventoryDir(spec)),
		Machines: spec.Inventory.Machines(r.runner.Port(spec)).ByName, NewMachines: spec.Earlier.NewMachines,
	}
	var inventoryErr, varsErr, sshErr error
	j.Inventory.Declared, inventoryErr = spec.Inventory.Render()
	j.Vars, varsErr = r.vars()
	if spec.Purpose.Policy().RunsTasks {
		j.SSH, sshErr = r.ssh()
	}
	return j, errors.Join(inventoryErr, varsErr, sshErr)
}

// Port returns the SSH port of the hosts that have none of their own, or 0.
func (r *Runner) Port(spec Spec) int { return cmp.Or(spec.SSH.Port, r.SSH.Port) }

// InventoryDir returns the inventory_dir of the hosts that no file lists: the first inventory's directory, or else
// Terraform's. It is empty if that inventory is the configured one, which only Ansible can tell.
func (r *Runner) InventoryDir(spec Spec) string {
	switch {
	case len(spec.InventoryFiles) > 0:
		return paths.DirOf(r.Abs(spec.InventoryFiles[0]))
	case spec.UseConfiguredInventory:
		return ""
	}
	return r.Root
}

// vars returns the sources of extra variables. A later one takes precedence.
func (r *run) vars() (sources []job.Vars, err error) {
	add := func(name string, vars inventory.Vars) {
		if len(vars) > 0 {
			values, renderErr := vars.Render()
			sources = append(sources, job.Vars{Name: name, Values: values})
			err = errors.Join(err, renderErr)
		}
	}
	list := func(names []string) []any {
		items := []any{}
		for _, name := range names {
			items = append(items, name)
		}
		return items
	}
	add("provider", r.runner.SecretVars)
	add("defaults", r.spec.Compat.DefaultVars)
	for _, file := range r.runner.AbsAll(r.spec.VarFiles) {
		sources = append(sources, job.Vars{File: file})
	}
	add("extra_vars", r.spec.ExtraVars)
	add("secret_vars", r.spec.SecretVars)
	add("secret_vars_wo", r.spec.WriteOnlyVars)
	if r.spec.Limit == nil && r.spec.LimitedTo != nil {
		add("ansible_limit", inventory.Vars{"ansible_limit": strings.Join(r.spec.LimitedTo, ",")})
	}
	about := r.spec.TerraformRun
	add("terraform_run", inventory.Vars{"terraform_run": map[string]any{
		"event": string(about.Event), "added_hosts": list(about.AddedHosts),
		"changed_hosts": list(about.ChangedHosts), "removed_hosts": list(about.RemovedHosts),
	}})
	return sources, err
}
