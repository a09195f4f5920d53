package converge

import (
	"context"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// Rehearse runs the playbook in check mode on the hosts that a run for these reasons would touch, or with no
// reasons on all. It waits for no host, and changes no record.
func (c Converger) Rehearse(ctx context.Context, last Record, spec Spec, reasons []Reason, diff bool) runner.Result {
	run := plot(last, reasons, spec.ChangedHostsOnly && len(reasons) > 0).runSpec(last, spec, spec.Inputs())
	run.Name, run.Occasion.Event = spec.Label()+".check", runner.Check
	run.Check, run.Diff, run.Lenient, run.AllowNoHosts, run.Retries = true, &diff, true, true, 0
	if last.Memory.Version == 0 {
		run.Occasion.Added = nil
	}
	return c.Run(ctx, run)
}
