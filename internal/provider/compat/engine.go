// Package compat holds the types of the ansible/ansible provider, as translations onto the runner.
// They follow that provider's schemas and what it was seen to do.
package compat

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

const (
	defaultProgram = "ansible-playbook"
	maxVerbosity   = 6
)

// Engine is what the types take from the provider.
type Engine struct {
	// Runner is filled in when the provider is configured.
	Runner *runner.Runner
	// Explain words a run's warnings and failure as the provider's own types do.
	Explain func(ctx context.Context, warnings []report.Warning, failure *report.Failure, excused bool, next string) diag.Diagnostics
}

// run runs a spec, unless Ansible is not usable. An excused failure is a warning; next says what follows one.
func (e Engine) run(ctx context.Context, spec runner.Spec, excused bool, next string) (runner.Result, diag.Diagnostics) {
	r := *e.Runner
	// A program in a virtual environment has its siblings there, and perhaps nowhere else.
	if dir := filepath.Dir(r.Abs(spec.Program)); strings.Contains(spec.Program, "/") {
		if _, err := exec.LookPath(filepath.Join(dir, "ansible-config")); err == nil {
			r.Ansible.BinDir = dir
		}
	}
	// As at a shell in Terraform's folder, the variable beats the ansible.cfg that is there.
	if config := cmp.Or(r.Environment["ANSIBLE_CONFIG"], ansible.Inherited()["ANSIBLE_CONFIG"]); config != "" {
		spec.Environment = ansible.Env{"ANSIBLE_CONFIG": config}
	}
	if err := r.Check(ctx, spec); err != nil {
		return runner.Result{}, diag.Diagnostics{diag.NewErrorDiagnostic("Ansible is not usable", tfvalue.Sentence(err))}
	}
	result := r.Run(ctx, spec)
	return result, e.Explain(ctx, result.Warnings, result.Failure, excused, next)
}

// decodeShared reads what the resource and the action have in common. In both, a value that is empty, zero or
// false is not set, and leaves the matter to ansible.cfg.
func decodeShared(n tfvalue.Node) runner.Spec {
	spec := runner.Spec{
		Program: n.Get("ansible_playbook_binary").String(), WorkingDir: ".", AllowNoHosts: true, ExtraVars: inventory.Vars{},
		Options: ansible.Options{
			Tags: n.Get("tags").Strings(), Check: n.Get("check_mode").True(),
			Diff: turnedOn(n.Get("diff_mode")), ForceHandlers: turnedOn(n.Get("force_handlers")),
		},
	}
	if verbosity := n.Get("verbosity").Int(0, 100); verbosity > 0 {
		spec.Verbosity = new(min(verbosity, maxVerbosity))
	}
	for name, value := range n.Get("extra_vars").StringMap() {
		if spec.ExtraVars[name] = inventory.Jinja(value); inventory.IsCredential(name) {
			spec.Secrets = append(spec.Secrets, value)
		}
	}
	return spec
}

func turnedOn(n tfvalue.Node) *bool {
	if n.True() {
		return new(true)
	}
	return nil
}

// options joins an option to each value that is not empty, so that none can pass for another option.
func options(name string, values ...string) []string {
	var args []string
	for _, value := range values {
		if value != "" {
			args = append(args, name+"="+value)
		}
	}
	return args
}
