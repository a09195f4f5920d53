package converge

import (
	"context"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// DetectDrift runs the playbook in check mode on all hosts. Like Preview, it waits for no host and changes no record.
func (c Converger) DetectDrift(ctx context.Context, last Record, spec Spec) runner.Result {
	run := c.dryRunSpec(last, spec, nil)
	run.Options.Diff = new(false)
	return c.Runner.Run(ctx, run)
}

// Preview runs the playbook in check mode, with diffs, on the hosts that a run for these reasons would touch.
// previous is the configuration that state holds, whose secrets are the ones on the hosts now.
func (c Converger) Preview(ctx context.Context, last Record, previous, spec Spec, reasons []Reason) runner.Result {
	run := c.dryRunSpec(last, spec, reasons)
	run.Options.Diff, run.Earlier.Secrets = new(true), c.Runner.Secrets(previous.Run)
	for _, outputs := range last.Results.Outputs {
		for _, output := range outputs {
			if output.Sensitive {
				run.Earlier.Secrets = append(run.Earlier.Secrets, inventory.Texts(output.Value)...)
			}
		}
	}
	return c.Runner.Run(ctx, run)
}

func (c Converger) dryRunSpec(last Record, spec Spec, reasons []Reason) runner.Spec {
	run := selectHosts(last, reasons, spec.RerunHosts).runSpec(last, spec, spec.Digests())
	run.Purpose, run.Name, run.TerraformRun.Event = job.Check, spec.Run.Label()+".check", runner.EventCheck
	run.Earlier.PendingHandlers, run.Earlier.InventoryDir = nil, c.inventoryDir(last, spec)
	return run
}

// CheckSyntax loads the playbook, and contacts no host.
func (c Converger) CheckSyntax(ctx context.Context, spec Spec) runner.Result {
	run := spec.Run
	run.Purpose, run.Name, run.TerraformRun.Event = job.CheckSyntax, spec.Run.Label()+".syntax", runner.EventCheck
	run.Progress = func(string) {}
	return c.Runner.Run(ctx, run)
}
