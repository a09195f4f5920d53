// Package compat holds the types of the ansible/ansible provider, which it translates into runs.
// They follow that provider's schemas and what it was seen to do.
package compat

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/launch"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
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
	// CheckAnsible and Diagnostics report errors as the provider's own types do.
	CheckAnsible func(context.Context, *runner.Runner, runner.Spec) diag.Diagnostics
	Diagnostics  func(result runner.Result, excused bool, next string) diag.Diagnostics
}

// run is a run of one of the types, which can ask for a few things that ansible_run cannot.
type run struct {
	spec runner.Spec
	// program replaces ansible-playbook.
	program string
	// laterPlaybooks run after the spec's, in the same process.
	laterPlaybooks []string
	// defaultVars are extra variables over which the spec's VarFiles take precedence.
	defaultVars inventory.Vars
	// nativeOutput keeps Ansible's own output, for Result.Stdout.
	nativeOutput bool
}

// start does a run, unless Ansible is not usable. If excused is set, a failure is a warning.
// next says what happens after a failure.
func (e Engine) start(ctx context.Context, r run, excused bool, next string) (runner.Result, diag.Diagnostics) {
	own := *e.Runner.For(r.spec)
	own.Launcher = completing{own.Launcher, func(j *job.Job) error { return r.complete(e.Runner, j) }}
	// As at a shell in Terraform's directory, the variable takes precedence over the ansible.cfg that is there.
	if config := cmp.Or(own.Environment["ANSIBLE_CONFIG"], launch.Inherited()["ANSIBLE_CONFIG"]); config != "" {
		r.spec.Environment = job.Env{"ANSIBLE_CONFIG": config}
	}
	// These are masked like any secret that is known from elsewhere.
	r.spec.Earlier.Secrets = own.Secrets(runner.Spec{ExtraVars: r.defaultVars})
	if diags := e.CheckAnsible(ctx, &own, r.spec); diags.HasError() {
		return runner.Result{}, diags
	}
	result := own.Run(ctx, r.spec)
	return result, e.Diagnostics(result, excused, next)
}

// complete adds to a job what a runner.Spec has no place for.
func (r run) complete(paths *runner.Runner, j *job.Job) error {
	for _, playbook := range r.laterPlaybooks {
		j.Playbooks = append(j.Playbooks, paths.JobPlaybook(playbook))
	}
	j.NativeOutput = r.nativeOutput
	if strings.Contains(r.program, "/") {
		j.Program = paths.Abs(r.program)
	} else if r.program != defaultProgram {
		j.Program = r.program
	}
	values, err := r.defaultVars.Render()
	above := slices.IndexFunc(j.Vars, func(vars job.Vars) bool { return vars.Name != "provider" })
	j.Vars = slices.Insert(j.Vars, max(above, 0), job.Vars{Name: "low", Values: values})
	return err
}

// completing is a launcher that completes each job before it passes it on.
type completing struct {
	next     launch.Launcher
	complete func(*job.Job) error
}

func (c completing) Check(ctx context.Context, j job.Job) error {
	if err := c.complete(&j); err != nil {
		return err
	}
	return c.next.Check(ctx, j)
}

func (c completing) Start(ctx context.Context, j *job.Job, report func(string)) (io.ReadWriteCloser, error) {
	if err := c.complete(j); err != nil {
		return nil, err
	}
	return c.next.Start(ctx, j, report)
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
	r := run{spec: spec, program: n.Get("ansible_playbook_binary").String()}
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
