package converge

import (
	"context"
	"fmt"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/ties"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// This file is rerun_hosts = "affected", after which the hosts must be as a run on all of them would leave them.

// widen brings in the hosts that the playbook ties to the selected ones, and notes why.
func (s *selection) widen(memory Memory) {
	if !memory.KnowsTies {
		s.bringIn(nil, "No run on all hosts has shown yet whether the playbook ties them together.")
		return
	}
	for _, reason := range s.reasons {
		if reason.Tie != "" {
			s.bringIn(nil, fmt.Sprintf("%s in %s ties the hosts together.", reason.Tie, reason.Subject))
		}
	}
	// Only a run shows which plays such a host is in, so it counts as bound by every tie.
	inventoryChanged := hasCause(s.reasons, HostAdded, HostChanged)
	isSelected := func(host string) bool { return !s.skip[host] }
	for before := -1; before != len(s.skip); {
		before = len(s.skip)
		for _, tie := range memory.Ties {
			bindsASelectedHost := tie.Hosts == nil || slices.ContainsFunc(tie.Hosts, isSelected)
			if inventoryChanged || tie.Reach == job.Together && bindsASelectedHost {
				s.bringIn(tie.Hosts, fmt.Sprintf("%s in %s ties the hosts together.", tie.Name, tie.File))
			}
		}
	}
}

// bringIn selects some hosts, or with nil all of them.
func (s *selection) bringIn(hosts []string, why string) {
	before := len(s.skip)
	if hosts == nil {
		clear(s.skip)
	}
	for _, host := range hosts {
		delete(s.skip, host)
	}
	if len(s.skip) < before && s.whyWider == "" {
		s.whyWider = why
	}
}

// markTies notes which of the changed files now bind hosts together, which the last run could not know.
func (c Converger) markTies(changes []track.Change) []track.Change {
	for i, change := range changes {
		if change.Hosts == nil {
			continue
		}
		for _, found := range ties.InFile(c.Runner.Abs(change.Path)) {
			if found.Reach == job.Together && found.Name != ties.GroupBy {
				changes[i].Tie = found.Name
				break
			}
		}
	}
	return changes
}

// tiesAfter returns what is known of the ties once a run has ended. One that did not take all hosts to the end has
// not read all files, so it only adds to that.
func (s selection) tiesAfter(last Memory, result runner.Result) (known []job.Tie, areAll bool) {
	if !s.partial() && result.Failure == nil && len(result.Unfinished) == 0 {
		return result.Ties, true
	}
	known = slices.Clone(last.Ties)
	for _, tie := range result.Ties {
		if s.partial() && tie.Reach == job.Together && !slices.ContainsFunc(last.Ties, tie.IsSame) {
			tie.Hosts = nil // Its plays may have hosts that this run left out.
		}
		known = append(known, tie)
	}
	return ties.Merged(known), last.KnowsTies
}

// widerAfter returns the selection that a run should have had, if it has met a tie that was not known.
func (s selection) widerAfter(last Record, result runner.Result) (selection, bool) {
	if s.mode != AffectedHosts || !s.partial() || result.Status == runner.Interrupted {
		return s, false
	}
	last.Memory.Ties, _ = s.tiesAfter(last.Memory, result)
	wider := selectHosts(last, s.reasons, s.mode)
	return wider, len(wider.skip) < len(s.skip)
}

// runWider repeats a run with more hosts.
func (c Converger) runWider(ctx context.Context, run runner.Spec, wider selection, first runner.Result) runner.Result {
	run.SkipHosts, run.Reason = wider.skipped(), wider.whyWider
	run.Earlier.Pins, run.Earlier.PendingHandlers = first.Pins, first.PendingHandlers
	result := c.Runner.Run(ctx, run)
	result.Files = append(first.Files, result.Files...)
	result.Warnings = append(result.Warnings, report.Warning{
		Summary: "Playbook ran on more hosts than planned",
		Detail: "The run showed that " + wider.whyWider + " So it ran once more, with those hosts.\nLog: " +
			result.LogFile,
	})
	return result
}
