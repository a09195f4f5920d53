package converge

import (
	"context"
	"slices"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// Approved is what an update knows of the plan that it carries out.
type Approved struct {
	// Runs says that the plan announced a run, or that there may be one.
	Runs bool
	// Refresh is what the last refresh stored.
	Refresh Refresh
	Call    Call
}

const changedSincePlan = "Files changed after the plan was made"

// Update carries out a plan. previous is the configuration that state holds.
func (c Converger) Update(ctx context.Context, last Record, previous, spec Spec, plan Approved) (Record, Outcome) {
	changes := c.NotIgnored(c.ChangedFiles(last, previous, spec), spec)
	var warnings []report.Warning
	if late := c.changedSincePlan(changes, spec, plan); len(late) > 0 && c.SameFiles(previous, spec) {
		cause := "The plan was made with another version of " + report.List(Paths(late), 20) + "."
		places := c.Runner.Places(spec.Run)
		// The rest belongs to the machine or the job, and no checkout can be expected to match it.
		isProjects := func(change track.Change) bool {
			return change.Variable == "" && places.InProject(places.FromShown(change.Path))
		}
		if slices.ContainsFunc(late, isProjects) {
			return last, Outcome{Failure: &report.Failure{
				Summary: changedSincePlan, Cause: cause, Aftermath: "Nothing ran.",
			}}
		}
		next := " This apply runs no playbook, and the next plan shows the change."
		if plan.Runs {
			next = " This apply uses what it finds."
		}
		warnings = append(warnings, report.Warning{Summary: changedSincePlan, Detail: cause + next})
	}

	var next Record
	var outcome Outcome
	if plan.Runs {
		next, outcome = c.apply(ctx, last, previous, spec, Findings{Files: changes, Requested: plan.Refresh.Requested})
	} else {
		next, outcome = c.keep(ctx, last, previous, spec)
	}
	outcome.Warnings = append(warnings, outcome.Warnings...)
	return next, outcome
}

// changedSincePlan lists the files that are not as the plan's refresh found them, and that this apply did not write.
func (c Converger) changedSincePlan(now []track.Change, spec Spec, plan Approved) []track.Change {
	if !plan.Call.AppliesRefresh(plan.Refresh) {
		return nil
	}
	return slices.DeleteFunc(Differing(c.NotIgnored(plan.Refresh.Files, spec), now), func(change track.Change) bool {
		return c.WrittenSince(change, plan.Call.CLI.Started)
	})
}

// WrittenSince tells whether a change is to a file that was written or deleted after a time.
func (c Converger) WrittenSince(change track.Change, since time.Time) bool {
	return change.Variable == "" && disk.ChangedSince(c.Runner.Abs(change.Path), since)
}
