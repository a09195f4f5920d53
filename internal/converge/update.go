package converge

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
)

// Approved is what an update knows of the plan that it carries out.
type Approved struct {
	// Runs says that the plan announced a run, or that there may be one.
	Runs bool
	// Refresh is what the plan's refresh found, or nil if there was none.
	Refresh *Findings
	// Started is when Terraform started. A file that is newer was written by another resource in this apply.
	Started time.Time
	// Strict refuses files that have changed since the plan.
	Strict bool
}

const changedSincePlan = "Files changed after the plan was made"

// Update carries out a plan. previous is the configuration that state holds.
func (c Converger) Update(ctx context.Context, last Record, previous, spec Spec, plan Approved) (Record, Outcome) {
	sameFiles := c.SameFiles(previous, spec)
	var warnings []report.Warning
	if late := c.changedSincePlan(last, previous, spec, plan); sameFiles && len(late) > 0 {
		cause := "The plan was made with another version of " + report.List(late, 20) + "."
		if plan.Strict {
			failure := &report.Failure{Summary: changedSincePlan, Cause: cause, Aftermath: "The provider's strict is set, so nothing ran."}
			return last, Outcome{Failure: failure}
		}
		next := " This apply runs no playbook, and the next plan shows the change."
		if plan.Runs {
			next = " This apply uses the files as they are now."
		}
		warnings = append(warnings, report.Warning{
			Summary: changedSincePlan, Detail: cause + next + " Set the provider's strict to make this an error.",
		})
	}

	var next Record
	var outcome Outcome
	if plan.Runs || !sameFiles {
		found := Findings{Files: c.NotIgnored(c.ChangedFiles(last, spec), spec), Requested: plan.Refresh != nil && plan.Refresh.Requested}
		next, outcome = c.Apply(ctx, last, previous, spec, found)
	} else {
		next, outcome = c.keep(ctx, last, spec)
	}
	outcome.Warnings = append(warnings, outcome.Warnings...)
	return next, outcome
}

// changedSincePlan lists the files that are not as the plan's refresh found them.
func (c Converger) changedSincePlan(last Record, previous, spec Spec, plan Approved) []string {
	if plan.Refresh == nil {
		return nil
	}
	digests := func(changes []fingerprint.Change) map[string]string {
		byPath := map[string]string{}
		for _, change := range c.NotIgnored(changes, spec) {
			byPath[change.Path] = "changed to " + change.Digest
		}
		return byPath
	}
	planned, now := digests(plan.Refresh.Files), digests(c.ChangedFiles(last, previous))
	either := maps.Clone(planned)
	maps.Copy(either, now)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(path string) bool {
		info, err := os.Lstat(c.Runner.Abs(path))
		return planned[path] == now[path] || err == nil && info.ModTime().After(plan.Started)
	})
}

// OlderThan tells whether none of the files was written or deleted since a time.
func (c Converger) OlderThan(changes []fingerprint.Change, since time.Time) bool {
	return !slices.ContainsFunc(changes, func(change fingerprint.Change) bool {
		for path := c.Runner.Abs(change.Path); ; path = filepath.Dir(path) {
			if info, err := os.Lstat(path); err == nil {
				return info.ModTime().After(since)
			}
		}
	})
}
