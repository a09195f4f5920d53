package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/sshaccess"
)

// Status is how a run ended, on the whole or for one host.
type Status string

// The statuses. Unreachable and NotRun are for hosts alone, and Adopted is for a resource that has not run yet.
const (
	OK          Status = "ok"
	Changed     Status = "changed"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	Unreachable Status = "unreachable"
	NotRun      Status = "not_run"
	Adopted     Status = "adopted"
)

// HostResult is how one host fared.
type HostResult struct {
	Status Status
	ansible.Counts
}

// Summary is the part of a Result that users see as attributes.
type Summary struct {
	Status                Status
	StartedAt, FinishedAt time.Time
	AnsibleVersion        string
	LogFile               string
	Hosts                 map[string]HostResult
	ChangedTasks          []string
	Failures              []report.TaskFailure
	Outputs               report.Outputs
	Pins                  map[string]sshaccess.Pin
}

// Result is what a run did.
type Result struct {
	Summary
	// Failure is nil when the run succeeded.
	Failure  *report.Failure
	Warnings []report.Warning
	// Finished holds the hosts that were in the run to its end.
	Finished map[string]bool
	// Changes holds the changed tasks by host, and Diffs the changes to files, in diff mode.
	Changes        map[string][]string
	Diffs          string
	Accesses       []ansible.Access
	Stdout, Stderr string

	retryable bool
}

type requirementsError struct{ error }

// judge turns an attempt's events, and the error that it ended with, into a Result.
func (j *job) judge(ctx context.Context, err error) Result {
	tally := j.reporter.EndAttempt()
	result := Result{
		Summary: Summary{
			Status: Failed, AnsibleVersion: tally.Version, Hosts: j.hostResults(tally),
			ChangedTasks: tally.ChangedTasks, Failures: tally.KeptFailures(), Outputs: tally.Outputs,
		},
		Finished: tally.Finished, Changes: tally.Changes, Diffs: tally.Diffs, Stdout: tally.Stdout, Stderr: tally.Stderr,
	}
	var exit *ansible.ExitError
	errors.As(err, &exit)
	// The exit status is that of the last play alone, and a playbook can clear a host's failure.
	hostsFailed := tally.Ended && slices.ContainsFunc(tally.Failures, func(f report.TaskFailure) bool { return err != nil || !tally.Finished[f.Host] })
	onlyUnreachable := !slices.ContainsFunc(tally.Failures, func(f report.TaskFailure) bool { return !f.Unreachable })

	switch {
	case err != nil && ctx.Err() != nil:
		result.Status, result.Failure = Interrupted, tally.Interrupted("Playbook was interrupted")
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			result.Failure.Summary = fmt.Sprintf("Playbook timed out after %v", j.spec.Timeout)
		}
	case tally.Abort != "":
		result.Failure = &report.Failure{Summary: "Playbook cannot go on", Cause: tally.Abort}
	case j.keyRefused.Load():
		result.Failure = tally.HostsFailed()
		result.Failure.Summary, result.Failure.Aftermath = "Host key was not accepted", "The run was stopped."
	case errors.As(err, new(*requirementsError)):
		result.Failure, result.retryable = &report.Failure{Summary: "Requirements could not be installed", Cause: j.reporter.Explain(err)}, true
	case hostsFailed && onlyUnreachable && j.spec.Lenient:
		j.reporter.Warn("Some hosts could not be reached", tally.HostsFailed().Detail("The playbook "+j.spec.Label()+" went on without the unreachable ones."))
	case hostsFailed:
		result.Failure, result.retryable = tally.HostsFailed(), true
	case exit != nil && exit.Status > 128 && len(tally.Running()) > 0:
		result.Status, result.Failure = Interrupted, tally.Interrupted("Playbook was interrupted")
		result.Failure.Cause = j.reporter.Explain(err) + "\n\n" + result.Failure.Cause
	case err != nil:
		result.Failure = &report.Failure{Summary: "Playbook could not run", Cause: j.reporter.Explain(err)}
		if len(tally.Counts) > 0 {
			result.Failure.Summary = "Playbook stopped with an error"
		}
	case !tally.RanTask && !j.spec.AllowNoHosts && !j.spec.Survey:
		result.Failure = tally.NothingRan(len(j.spec.Tags)+len(j.spec.SkipTags) > 0, j.spec.Limit)
	}

	if encoded, _ := json.Marshal(result.Outputs); len(encoded) > ansible.MaxOutputBytes {
		result.Outputs = nil
		if result.Failure == nil {
			result.Failure = &report.Failure{Summary: "Playbook's outputs are too large", Cause: fmt.Sprintf(
				"They hold %d bytes, and the limit is %d MB. Fetch large values to a file.", len(encoded), ansible.MaxOutputBytes>>20)}
		}
	}
	if result.Failure == nil {
		if result.Status = OK; len(tally.ChangedTasks) > 0 {
			result.Status = Changed
		}
	}
	return result
}

func (j *job) hostResults(tally *report.Tally) map[string]HostResult {
	results := map[string]HostResult{}
	for _, host := range slices.Concat(j.spec.Inventory.HostNames(), tally.Hosts) {
		results[host] = HostResult{Status: NotRun}
	}
	for _, task := range tally.Running() {
		results[task.Host] = HostResult{Status: Interrupted}
	}
	for host, counts := range tally.Counts {
		status := OK
		switch {
		case counts.Unreachable > 0:
			status = Unreachable
		case counts.Failed > 0:
			status = Failed
		case !tally.Finished[host]:
			status = Interrupted
		case counts.Changed > 0:
			status = Changed
		}
		results[host] = HostResult{status, counts}
	}
	return results
}

// outcome sums the run up for its last line.
func (r Result) outcome() string {
	counts := map[Status]int{}
	for _, host := range r.Hosts {
		counts[host.Status]++
	}
	if r.Failure == nil {
		delete(counts, NotRun)
	}
	var parts []string
	for _, status := range []Status{Failed, Unreachable, Interrupted, Changed, OK, NotRun} {
		word := cmp.Or(map[Status]string{Interrupted: "cut short", NotRun: "not run"}[status], string(status))
		if count := counts[status]; count > 0 && parts == nil {
			parts = append(parts, report.Count(count, "host")+" "+word)
		} else if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", word))
		}
	}
	word := map[Status]string{OK: "DONE", Changed: "DONE", Failed: "FAILED", Interrupted: "INTERRUPTED"}[r.Status]
	return strings.TrimSuffix(word+": "+strings.Join(parts, ", "), ": ")
}
