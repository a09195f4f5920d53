package converge

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// Destroy runs on_destroy, unless no run ever succeeded.
func (c Converger) Destroy(ctx context.Context, last Record, spec Spec) Outcome {
	var outcome Outcome
	if c.seeOff(ctx, last, spec, &outcome); outcome.Failure == nil && spec.OnDestroy != nil && !last.SucceededAt.IsZero() {
		run := c.teardownSpec(last, spec, *spec.OnDestroy, runner.Destroy)
		c.tearDown(ctx, run, *spec.OnDestroy, &outcome)
	}
	return outcome
}

// departures adds the hosts that leave now to those that still await on_host_removed, and drops any that are back.
func departures(memory Memory, course course, previous, spec Spec) []Departure {
	if spec.OnHostRemoved == nil {
		return nil
	}
	all := append(slices.Clone(memory.Departures), Departure{course.subjects(HostRemoved), previous.Inventory, previous.InventoryTexts})
	declared := spec.Inputs().Hosts
	var pending []Departure
	for _, departure := range all {
		// A host that is not in the inventory left in an earlier apply.
		present := departure.Inventory.HostNames()
		departure.Hosts = slices.DeleteFunc(slices.Clone(departure.Hosts), func(name string) bool {
			_, back := declared[name]
			return back || !slices.Contains(present, name)
		})
		if len(departure.Hosts) > 0 {
			pending = append(pending, departure)
		}
	}
	return pending
}

// seeOff runs on_host_removed for each departure, and returns those that are still pending.
func (c Converger) seeOff(ctx context.Context, last Record, spec Spec, outcome *Outcome) []Departure {
	if spec.OnHostRemoved == nil {
		return nil
	}
	for i, departure := range last.Memory.Departures {
		run := c.teardownSpec(last, spec, *spec.OnHostRemoved, runner.HostRemoved)
		run.Inventory, run.InventoryTexts, run.Limit = departure.Inventory, departure.InventoryTexts, nil
		run.OnlyHosts, run.Occasion.Removed = departure.Hosts, departure.Hosts
		if c.tearDown(ctx, run, *spec.OnHostRemoved, outcome); outcome.Failure != nil {
			return last.Memory.Departures[i:]
		}
	}
	return nil
}

func (c Converger) teardownSpec(last Record, spec Spec, teardown Teardown, event runner.Event) runner.Spec {
	run := spec.Spec
	run.Name, run.Playbook, run.Pins = spec.Label()+"."+string(event), teardown.Playbook, last.pins()
	run.Occasion.Event, run.Tags, run.SkipTags, run.Lenient, run.AllowNoHosts = event, nil, nil, true, true
	if teardown.Playbook.Path == "" {
		// Inline content needs no folder of its own, and the module's may have been deleted.
		dir := c.Locate(spec.Spec).WorkingDir
		if _, err := os.Stat(dir); err != nil {
			dir = c.Root
		}
		run.WorkingDir = dir
	} else if places := c.Locate(spec.Spec); places.Config != "" {
		run.WorkingDir = cmp.Or(spec.WorkingDir, places.WorkingDir)
	}
	return run
}

func (c Converger) tearDown(ctx context.Context, run runner.Spec, teardown Teardown, outcome *Outcome) {
	result := c.Run(ctx, run)
	outcome.Warnings = append(outcome.Warnings, result.Warnings...)
	switch {
	case result.Failure == nil:
	case teardown.Continue && ctx.Err() == nil:
		outcome.Excused = append(outcome.Excused, result.Failure)
	default:
		outcome.Failure, outcome.InTeardown = result.Failure, true
	}
}
