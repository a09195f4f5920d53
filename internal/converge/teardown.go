package converge

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// Destroy runs on_host_removed for the hosts that still await it, and then on_destroy, unless no run ever succeeded.
// The memory that it returns is for a resource that stays in state because either failed.
func (c Converger) Destroy(ctx context.Context, last Record, spec Spec) (Memory, Outcome) {
	var outcome Outcome
	last.Memory.Departures = c.runOnHostRemoved(ctx, last, spec, &outcome)
	if outcome.Failure == nil && spec.OnDestroy != nil && !last.SucceededAt.IsZero() {
		c.runTeardown(ctx, c.teardownSpec(last, spec, *spec.OnDestroy, runner.EventDestroy), *spec.OnDestroy, &outcome)
	}
	return last.Memory, outcome
}

// departures adds the hosts that leave now to those that still await on_host_removed, and drops any that are back.
func departures(memory Memory, reasons []Reason, previous, spec Spec) []Departure {
	if spec.OnHostRemoved == nil {
		return nil
	}
	leaving := Departure{subjects(reasons, HostRemoved), previous.Run.Inventory, previous.Run.InventoryTexts}
	declared := nameSet(spec.Run.Inventory.HostNames())
	var pending []Departure
	for _, departure := range append(slices.Clone(memory.Departures), leaving) {
		// A host that is not in the inventory left in an earlier apply.
		present := nameSet(departure.Inventory.HostNames())
		departure.Hosts = slices.DeleteFunc(slices.Clone(departure.Hosts), func(name string) bool {
			return declared[name] || !present[name]
		})
		if len(departure.Hosts) > 0 {
			pending = append(pending, departure)
		}
	}
	return pending
}

func nameSet(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// runOnHostRemoved runs on_host_removed for each departure, and returns those that are still pending.
func (c Converger) runOnHostRemoved(ctx context.Context, last Record, spec Spec, outcome *Outcome) []Departure {
	if spec.OnHostRemoved == nil {
		return nil
	}
	for i, departure := range last.Memory.Departures {
		run := c.teardownSpec(last, spec, *spec.OnHostRemoved, runner.EventHostRemoved)
		run.Inventory, run.InventoryTexts, run.Limit = departure.Inventory, departure.InventoryTexts, nil
		run.OnlyHosts, run.TerraformRun.RemovedHosts = departure.Hosts, departure.Hosts
		c.runTeardown(ctx, run, *spec.OnHostRemoved, outcome)
		if outcome.Failure != nil {
			return last.Memory.Departures[i:]
		}
	}
	return nil
}

func (c Converger) teardownSpec(last Record, spec Spec, teardown Teardown, event runner.Event) runner.Spec {
	run, found := spec.Run, c.Runner.Paths(spec.Run)
	run.Purpose, run.Name, run.Playbook = job.Teardown, spec.Run.Label()+"."+string(event), teardown.Playbook
	run.TerraformRun.Event, run.Earlier.Pins = event, last.pins()
	if c.Runner.Paths(run).Playbook == "" {
		// Inline content and a collection's playbook need no directory of their own, and the module's may have been deleted.
		run.WorkingDir = found.WorkingDir
		if _, err := os.Stat(found.WorkingDir); err != nil {
			run.WorkingDir = c.Runner.Root
		}
	} else if found.Config != "" {
		run.WorkingDir = cmp.Or(run.WorkingDir, found.WorkingDir)
	}
	return run
}

func (c Converger) runTeardown(ctx context.Context, run runner.Spec, teardown Teardown, outcome *Outcome) {
	result := c.Runner.Run(ctx, run)
	outcome.Warnings = append(outcome.Warnings, result.Warnings...)
	switch {
	case result.Failure == nil:
	case teardown.Continue && !result.Stopped:
		outcome.Excused = append(outcome.Excused, result.Failure)
	default:
		outcome.Failure, outcome.InTeardown, outcome.Stopped = result.Failure, true, result.Stopped
	}
}
