package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// hostsFailed explains the tasks that failed. cutShort lists the hosts on which Ansible stopped because of them.
func (t *tally) hostsFailed(failures []report.TaskFailure, cutShort []string) *report.Failure {
	failed := map[string]bool{}
	for _, failure := range failures {
		failed[failure.Host] = true
	}
	var sentences []string
	finished := slices.DeleteFunc(slices.Clone(t.hosts), func(host string) bool {
		return !t.finished[host] || !t.touched[host]
	})
	if len(finished) > 0 {
		sentences = append(sentences, report.List(finished, 5)+" finished.")
	}
	if len(cutShort) > 0 {
		sentences = append(sentences, "Ansible stopped before the end on "+report.List(cutShort, 5)+".")
	}
	return &report.Failure{
		Summary: fmt.Sprintf("Playbook failed on %d of %s", len(failed),
			report.Count(max(len(t.counts), len(failed)), "host")),
		Cause: report.Describe(failures), Aftermath: strings.Join(sentences, " "),
	}
}

// howFar says which tasks had failed, and which were running, when the attempt was cut off.
func (t *tally) howFar() string {
	running := t.runningTasks()
	for i := range running {
		running[i].Message = "it had not finished"
	}
	if len(running)+len(t.failures) == 0 {
		return "No task was running."
	}
	return report.Describe(slices.Concat(t.failures, running))
}

// nothingRan explains a run in which no host came to a task.
func (t *tally) nothingRan(want expectation) *report.Failure {
	var lines []string
	switch {
	case len(t.unmatched) > 0:
		lines = append(lines, "No host matches: "+report.List(t.unmatched, 10))
	case want.tagged:
		lines = append(lines, "No task is selected by tags and skip_tags.")
	default:
		lines = append(lines, "The plays have no tasks.")
	}
	if want.limit != nil {
		lines = append(lines, "Limit:  "+report.List(want.limit, 10))
	}
	hosts := "none"
	if len(t.hosts) > 0 {
		hosts = report.List(t.hosts, 10)
	}
	lines = append(lines, "Groups: "+report.List(t.groups, 40), "Hosts:  "+hosts)
	return &report.Failure{
		Summary: "Playbook ran no task on any host", Cause: strings.Join(lines, "\n"),
		Aftermath: "Set allow_no_hosts if that is intended.",
	}
}

// unmatchedWarning points at what is likely a misspelt group. A host that tasks are only delegated to is in use.
func (t *tally) unmatchedWarning(want expectation) []report.Warning {
	if !want.policy.NeedsATask || want.allowNoHosts {
		return nil
	}
	inRun := map[string]bool{}
	for _, host := range t.hosts {
		inRun[host] = true
	}
	idle := slices.DeleteFunc(slices.Clone(want.declared), func(host string) bool {
		return !inRun[host] || t.inAPlay[host] || t.loggedIn[host]
	})
	var lines []string
	if len(idle) > 0 {
		lines = append(lines, "  No play matches these hosts: "+report.List(idle, 10))
	}
	if len(t.strayPatterns) > 0 {
		lines = append(lines, "  No host or group matches these patterns: "+report.List(t.strayPatterns, 10))
	}
	if lines == nil {
		return nil
	}
	return []report.Warning{{
		Summary: "Hosts and plays of " + want.label + " do not all match",
		Detail: strings.Join(lines, "\n") + "\n  The groups are: " + report.List(t.groups, 40) +
			"\n\nCheck the spelling. If this is intended, set allow_no_hosts.",
	}}
}
