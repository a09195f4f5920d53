package converge

import (
	"context"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// Outcome is what the user is told.
type Outcome struct {
	// Ran says that there was a run, or an attempt at one. Without one, the results are as they were.
	Ran bool
	// Failure is nil on success. InTeardown says that it is a teardown playbook's.
	Failure    *report.Failure
	InTeardown bool
	// Stopped says that Terraform or the provider was told to stop, which on_failure never excuses.
	Stopped bool
	// Excused holds the failures of teardown playbooks whose on_failure is "continue".
	Excused  []*report.Failure
	Warnings []report.Warning
}

// Create does a resource's first run, with what the one that it replaces has left.
func (c Converger) Create(ctx context.Context, spec Spec) (Record, Outcome) {
	own := c.scopeOf(spec)
	inherited := c.Handover.inherit(own)
	if old, isRetry := c.Handover.failedFirstRun(own); isRetry && spec.RerunHosts == NewHosts {
		// Terraform replaces a resource whose creation failed. The hosts that it finished must not run again.
		old.record.Memory.Runs = 0
		spec.OnHostRemoved = nil
		return c.apply(ctx, old.record, old.scope.spec, spec, Findings{})
	}
	return c.apply(ctx, inherited, Spec{}, spec, Findings{})
}

// apply runs the playbook if anything calls for it. previous is the configuration that state holds.
func (c Converger) apply(ctx context.Context, last Record, previous, spec Spec, found Findings) (Record, Outcome) {
	now := spec.Digests()
	if len(spec.Reasons(c.FollowHosts(last, previous, spec), now, found)) == 0 {
		return c.keep(ctx, last, previous, spec)
	}
	outcome := Outcome{Ran: true}
	var otherKey map[string]bool
	otherKey, outcome.Warnings = c.findOtherKeys(ctx, last, previous, spec)
	last = c.followHosts(last, previous, spec, otherKey)
	if dropped := last.DroppedHandlers; dropped != nil {
		outcome.Warnings = append(outcome.Warnings,
			runner.DroppedHandlers("Their hosts have left, or are other machines now:", dropped))
	}
	reasons := spec.Reasons(last, now, found)
	selected := selectHosts(last, reasons, spec.RerunHosts)

	last.PlannedRun = describeRun(last, spec, reasons)
	last.Memory.Runs++
	last.Memory.Removals = c.runOnHostRemoved(ctx, last, spec, &outcome)
	if outcome.Failure != nil {
		return failedBeforeRun(last, outcome.Failure), outcome
	}
	if selected.needsNoPlaybook() {
		last = last.withFollowedResults(now)
		last.Memory = last.Memory.passedOver(now)
		return last, outcome
	}

	run := selected.runSpec(last, spec, now)
	run.Earlier = c.earlier(last, previous, spec)
	run.Earlier.PendingHandlers = last.PendingHandlers
	run.Earlier.Outputs = last.earlierOutputs()
	last.Memory.HadWriteOnly = run.Earlier.HadWriteOnly || len(c.Runner.WriteOnlyValues(run)) > 0
	configuring := c.Handover.beginRun(ctx, c.scopeOf(spec), run)
	defer configuring.end()
	started, err := track.Before(c.layout(last, previous, spec))
	if err != nil {
		outcome.Failure = tooManyFiles(err)
		return failedBeforeRun(last, outcome.Failure), outcome
	}
	result := c.Runner.Run(ctx, run)
	if wider, isWider := selected.widerAfter(last, result); isWider {
		selected, result = wider, c.runWider(ctx, run, wider, result)
	}
	c.explainMissingFiles(result, reasons)
	files, err := started.After(c.fileUses(spec, selected, result), last.Memory.Files)
	if err != nil && result.Failure == nil {
		result.Status, result.Finished = runner.Failed, nil
		result.Failure = &report.Failure{Summary: filesNotTracked, Cause: err.Error(), LogFile: result.LogFile}
	}

	next := Record{
		ID: last.ID, Results: selected.results(last, spec, now, result), SucceededAt: last.SucceededAt,
		PlannedRun: last.PlannedRun, PendingHandlers: result.PendingHandlers,
		Memory: selected.remember(last.Memory, now, result),
	}
	next.Memory.Files, next.Memory.InventoryDir = files, c.inventoryDirKey(last, spec)
	configuring.record = next
	if result.Failure == nil {
		next.SucceededAt = result.FinishedAt
	}
	outcome.Failure, outcome.Stopped = result.Failure, result.Stopped
	outcome.Warnings = append(outcome.Warnings, result.Warnings...)
	return next, outcome
}

// failedBeforeRun returns the record of an update that failed before its playbook could start.
func failedBeforeRun(last Record, failure *report.Failure) Record {
	last.Results.Status, last.Results.LogFile = Status(runner.Failed), failure.LogFile
	last.Results.Summary = "The playbook did not run."
	// Drift is cleared here and named the hosts to repair, so mark every host as unfinished.
	last.ChangedFiles = nil
	last.Drift = nil
	last.Memory.Undeclared = nil
	last.Memory.Hosts = slices.Clone(last.Memory.Hosts)
	for i := range last.Memory.Hosts {
		last.Memory.Hosts[i].Current = false
	}
	return last
}

// keep takes up a configuration that calls for no run. It leaves the results as they are, as the plan said.
func (c Converger) keep(ctx context.Context, last Record, previous, spec Spec) (Record, Outcome) {
	last.ChangedFiles, last.Drift = nil, nil
	if followed := c.FollowHosts(last, previous, spec); spec.RerunHosts == NewHosts && followed.Phase() == Tracked {
		last.Memory = followed.Memory.passedOver(spec.Digests())
	}
	layout := c.layout(last, previous, spec)
	if last.Phase() == Tracked {
		var err error
		last.Memory.Files, err = last.Memory.Files.Rebased(layout)
		return last, Outcome{Failure: tooManyFiles(err)}
	}

	// The hosts are adopted as configured with today's inputs and files.
	run := spec.Run
	run.Purpose = job.DiscoverFiles
	run.Name = spec.Run.Label() + ".adopt"
	run.TerraformRun.Event = runner.EventCheck
	run.Progress = func(string) {}
	started, err := track.Before(layout)
	if err != nil {
		return last, Outcome{Failure: tooManyFiles(err)}
	}
	result := c.Runner.Run(ctx, run)
	if result.Failure != nil {
		return last, Outcome{Failure: result.Failure, Stopped: result.Stopped}
	}
	files, err := started.After(c.fileUses(spec, selection{}, result), track.Files{})
	if err != nil {
		result.Warnings = append(result.Warnings, report.Warning{Summary: filesNotTracked, Detail: err.Error()})
	}
	result.Hosts = nil // All count as configured, though none has had a task.
	last.Memory = selection{}.remember(Memory{}, spec.Digests(), result)
	last.Memory.Ties, last.Memory.KnowsTies = nil, false
	last.Memory.Files, last.Memory.InventoryDir = files, c.inventoryDirKey(last, spec)
	return last, Outcome{Warnings: result.Warnings}
}
