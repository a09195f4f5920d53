package converge

import (
	"context"
	"maps"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// DetectDrift runs the playbook in check mode on all hosts. Like Preview, it waits for no host and changes no record.
// It returns the attribute drift, in which a host that could not be checked has the cause.
func (c Converger) DetectDrift(ctx context.Context, last Record, spec Spec) (map[string][]string, runner.Result) {
	run := c.dryRunSpec(last, spec, spec, nil)
	run.Options.Diff = new(false)
	result := c.Runner.Run(ctx, run)
	drift := map[string][]string{}
	maps.Copy(drift, result.Changes)
	for host, cause := range result.Unreached {
		drift[host] = append(drift[host], notChecked+cause)
	}
	return drift, result
}

const notChecked = "could not be checked: "

// Preview runs the playbook in check mode, with diffs, on the hosts that a run for these reasons would touch.
// previous is the configuration that state holds.
func (c Converger) Preview(ctx context.Context, last Record, previous, spec Spec, reasons []Reason) runner.Result {
	run := c.dryRunSpec(last, previous, spec, reasons)
	run.Options.Diff = new(true)
	return c.Runner.Run(ctx, run)
}

func (c Converger) dryRunSpec(last Record, previous, spec Spec, reasons []Reason) runner.Spec {
	run := selectHosts(last, reasons, spec.RerunHosts).runSpec(last, spec, spec.Digests())
	run.Purpose = job.Check
	run.Name = spec.Run.Label() + ".check"
	run.TerraformRun.Event = runner.EventCheck
	run.Earlier = c.earlier(last, previous, spec)
	return run
}

// WriteReplay writes the folder that TF_ANSIBLE_REPLAY asks for, if it does, for a run on all hosts.
// spec is the configuration that state holds.
func (c Converger) WriteReplay(ctx context.Context, last Record, spec Spec) error {
	if !c.Runner.WantsReplay() || last.Phase() == Adopted {
		return nil
	}
	run := selection{}.runSpec(last, spec, spec.Digests())
	run.Earlier = c.earlier(last, spec, spec)
	return c.Runner.WriteReplay(ctx, run)
}

// CheckSyntax loads the playbook, and contacts no host.
func (c Converger) CheckSyntax(ctx context.Context, spec Spec) runner.Result {
	run := spec.Run
	run.Purpose = job.CheckSyntax
	run.Name = spec.Run.Label() + ".syntax"
	run.TerraformRun.Event = runner.EventCheck
	run.Progress = func(string) {}
	return c.Runner.Run(ctx, run)
}
