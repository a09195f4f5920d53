// Package compat holds the types of the ansible/ansible provider, which it translates into runs.
// They follow that provider's schemas and what it was seen to do.
package compat

import (
	"cmp"
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/launch"
)

const (
	defaultProgram = "ansible-playbook"
	maxVerbosity   = 6
)

// Provider is what the types take from the provider.
type Provider struct {
	// Runner is filled in when the provider is configured.
	Runner *runner.Runner
	// CheckAnsible and Diagnostics report errors as the provider's own types do.
	CheckAnsible func(context.Context, *runner.Runner, runner.Spec) diag.Diagnostics
	Diagnostics  func(result runner.Result, excused bool, next string) diag.Diagnostics
}

// run is the spec of one of the types, while it is decoded.
type run struct{ spec runner.Spec }

// start does a run, unless Ansible is not usable. If excused is set, a failure is a warning.
// next says what happens after a failure.
func (e Provider) start(ctx context.Context, r run, excused bool, next string) (runner.Result, diag.Diagnostics) {
	own := e.Runner
	// As at a shell in Terraform's directory, the variable takes precedence over the ansible.cfg that is there.
	if config := cmp.Or(own.Environment["ANSIBLE_CONFIG"], launch.Inherited()["ANSIBLE_CONFIG"]); config != "" {
		r.spec.Environment = job.Env{"ANSIBLE_CONFIG": config}
	}
	if diags := e.CheckAnsible(ctx, own, r.spec); diags.HasError() {
		return runner.Result{}, diags
	}
	result := own.Run(ctx, r.spec)
	return result, e.Diagnostics(result, excused, next)
}

// decodeShared reads what the resource and the action have in common. In both, a value that is empty, zero or
// false is not set, so that ansible.cfg applies.
func decodeShared(n tfvalue.Node) run {
	spec := runner.Spec{
		Purpose: job.Apply, WorkingDir: ".", AllowNoHosts: true, ExtraVars: inventory.Vars{},
		Options: job.Options{
			Check: n.Get("check_mode").True(),
			Diff:  trueOrUnset(n.Get("diff_mode")), ForceHandlers: trueOrUnset(n.Get("force_handlers")),
		},
	}
	if verbosity := n.Get("verbosity").Int(0, 100); verbosity > 0 {
		spec.Options.Verbosity = new(min(verbosity, maxVerbosity))
	}
	for name, value := range n.Get("extra_vars").StringMap() {
		spec.ExtraVars[name] = inventory.Jinja(value)
	}
	if program := n.Get("ansible_playbook_binary").String(); program != defaultProgram {
		spec.Compat.Program = program
	}
	r := run{spec}
	// As an option, the tags add to those in ansible.cfg, as they do in the other provider.
	r.addOption("--tags", strings.Join(n.Get("tags").Strings(), ","))
	return r
}

func trueOrUnset(n tfvalue.Node) *bool {
	if n.True() {
		return new(true)
	}
	return nil
}

// addOption adds an option for each value that is not empty. They are joined, so that no value can pass for an option.
func (r *run) addOption(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			r.spec.Options.ExtraArgs = append(r.spec.Options.ExtraArgs, name+"="+value)
		}
	}
}
