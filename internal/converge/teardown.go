package converge

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// Destroy runs on_host_removed for the hosts that still await it, and then on_destroy, unless no run ever succeeded.
// The memory that it returns is for a resource that stays in state because either failed.
func (c Converger) Destroy(ctx context.Context, last Record, spec Spec) (Memory, Outcome) {
	var outcome Outcome
	own := c.scopeOf(spec)
	own.addUndeclared(last)
	c.Handover.bequeath(own, last)
	last.Memory.Removals = c.runOnHostRemoved(ctx, last, spec, &outcome)
	if outcome.Failure == nil && spec.OnDestroy != nil && !last.SucceededAt.IsZero() {
		run := c.teardownSpec(last, spec, *spec.OnDestroy, runner.EventDestroy)
		c.tearDown(ctx, own, run, *spec.OnDestroy, &outcome)
	}
	if outcome.Failure == nil && len(last.PendingHandlers) > 0 {
		outcome.Warnings = append(outcome.Warnings, report.Warning{
			Summary: "Pending handlers of a deleted run",
			Detail: "These handlers were notified and did not run:\n\n" +
				runner.DescribeHandlers(last.PendingHandlers) +
				"\n\nIf this apply goes on to create a replacement on the same machines, that runs them. Otherwise, " +
				"and under create_before_destroy, do their work by other means.",
		})
	}
	return last.Memory, outcome
}

func nameSet(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// runOnHostRemoved runs on_host_removed for each removal, and returns those that are still pending.
func (c Converger) runOnHostRemoved(ctx context.Context, last Record, spec Spec, outcome *Outcome) []Removal {
	if spec.OnHostRemoved == nil {
		return nil
	}
	for i, removal := range last.Memory.Removals {
		run := c.teardownSpec(last, spec, *spec.OnHostRemoved, runner.EventHostRemoved)
		run.Inventory = removal.Inventory
		run.InventoryTexts = removal.InventoryTexts
		run.Earlier.Pins = removal.Pins
		run.Limit = nil
		run.OnlyHosts = removal.Hosts
		run.TerraformRun.RemovedHosts = removal.Hosts
		changes := c.compareHosts(removal.Inventory, spec, nil)
		run.ReplacedHosts = slices.DeleteFunc(removal.Inventory.HostNames(), func(name string) bool {
			return !changes.lostItsAddress(name)
		})

		earlier := spec
		earlier.Run.Inventory = removal.Inventory
		leaving := c.scopeOf(earlier)
		leaving.hosts, leaving.hasUndeclared = removal.Hosts, false
		c.tearDown(ctx, leaving, run, *spec.OnHostRemoved, outcome)
		if outcome.Failure != nil {
			return last.Memory.Removals[i:]
		}
	}
	return nil
}

// tearDown runs a teardown so that it does not have the last word over a successor.
func (c Converger) tearDown(ctx context.Context, own scope, run runner.Spec, teardown Teardown, outcome *Outcome) {
	turn, successors := c.Handover.beginTeardown(ctx, own)
	defer turn.end()
	if kept := c.configuredAlike(own, successors); len(kept) > 0 {
		outcome.Warnings = append(outcome.Warnings, report.Warning{
			Summary: "Teardown left out hosts that stay in use",
			Detail: "This apply has just configured " + report.List(kept, 10) + " with the same playbook and inputs, " +
				"and " + run.Name + " would have undone that.",
		})
		if own = own.without(kept); len(own.hosts) == 0 {
			return
		}
		run.SkipHosts = kept
		if run.OnlyHosts != nil {
			run.OnlyHosts, run.TerraformRun.RemovedHosts = own.hosts, own.hosts
		}
	}
	c.runTeardown(ctx, run, teardown, outcome)
	for _, successor := range successors {
		c.runAgain(ctx, successor, own, outcome)
	}
}

// runAgain runs a successor's playbook once more, on the hosts that it had configured and a teardown has touched.
func (c Converger) runAgain(ctx context.Context, successor *turn, tornDown scope, outcome *Outcome) {
	run, memory := successor.run, successor.record.Memory
	shared, configured := nameSet(successor.scope.sharedWith(tornDown)), memory.hosts()
	var hosts []string
	run.SkipHosts = nil
	for _, name := range slices.Concat(successor.scope.hosts, successor.scope.undeclared) {
		// One that has not finished gets the next run anyway.
		if host, isDeclared := configured[name]; shared[name] && (host.Current || !isDeclared) {
			hosts = append(hosts, name)
		} else {
			run.SkipHosts = append(run.SkipHosts, name)
		}
	}
	if hosts == nil {
		return
	}
	run.Reason = "a teardown came after it"
	run.AllowNoHosts = true
	run.OnUnreachable = job.Fail
	run.Earlier.Pins, run.Earlier.PendingHandlers = memory.Pins, nil
	result := c.Runner.Run(ctx, run)
	cause := "A teardown ran on " + report.List(hosts, 10) + " after this apply had configured them with " +
		run.Label() + "."
	if result.Failure == nil && outcome.Failure == nil {
		outcome.Warnings = append(outcome.Warnings, report.Warning{
			Summary: "Playbook ran once more after a teardown",
			Detail: cause + " So that playbook ran again. The results and outputs in state are from before.\nLog: " +
				result.LogFile,
		})
		return
	}
	if outcome.Failure == nil {
		outcome.Failure = result.Failure
		outcome.InTeardown = true
		outcome.Stopped = result.Stopped
	}
	outcome.Failure.Aftermath = strings.TrimSpace(outcome.Failure.Aftermath + " " + cause +
		" Apply with " + RerunVariable + "=" + run.Label() + ", so that they end up configured.")
}

func (c Converger) teardownSpec(last Record, spec Spec, teardown Teardown, event runner.RunEvent) runner.Spec {
	run, found := spec.Run, c.Runner.Paths(spec.Run)
	run.Purpose = job.Teardown
	run.Name = spec.Run.Label() + "." + string(event)
	run.Playbook = teardown.Playbook
	run.TerraformRun.Event, run.Earlier = event, c.earlier(last, spec, spec)
	run.Earlier.NewMachines = nil
	if c.Runner.Paths(run).Playbook == "" {
		// Inline content and a collection's playbook need no directory of their own, and the module's may have been
		// deleted.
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
		outcome.Failure = result.Failure
		outcome.InTeardown = true
		outcome.Stopped = result.Stopped
	}
}
