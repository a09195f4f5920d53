package runner

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// Status is how a run ended, on the whole or for one host.
type Status string

// The statuses. Unreachable and NotRun are for hosts alone.
const (
	OK          Status = "ok"
	Changed     Status = "changed"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	Unreachable Status = "unreachable"
	NotRun      Status = "not_run"
)

// HostResult is how one host fared.
type HostResult struct {
	Status Status
	job.Counts
}

// Result is what a run did.
type Result struct {
	Status Status
	// Failure is nil when the run succeeded. Stopped says that Terraform or the provider was told to stop.
	Failure  *report.Failure
	Stopped  bool
	Warnings []report.Warning

	StartedAt, FinishedAt time.Time
	AnsibleVersion        string
	LogFile               string
	Hosts                 map[string]HostResult
	// Finished holds the hosts that need no further run, even if this one failed.
	// Unfinished holds those that do, even if it succeeded: they were unreachable, or have pending handlers.
	Finished, Unfinished map[string]bool
	// Unreached holds, with the cause, the hosts on which a task could not connect.
	Unreached map[string]string
	// OtherKey holds the hosts that presented another key than the expected one.
	OtherKey map[string]bool

	ChangedTasks []string
	Failures     []report.TaskFailure
	Outputs      Outputs
	// Given is what the Outputs are made of. It is nil if some are from earlier runs that did not keep that.
	Given Given
	// Changes holds the changed tasks by host, and Diffs the changes to files, in diff mode.
	Changes map[string][]string
	Diffs   string
	// Stdout and Stderr hold both ends of what ansible-playbook printed.
	Stdout, Stderr string

	Pins            job.Pins
	PendingHandlers []job.Notification
	// Files holds the uses of the controller's files, over all attempts.
	Files []job.FileUse
	// Ties holds what binds hosts together in those files.
	Ties []job.Tie

	mayRun    tasksAndHosts
	retryable bool
	// outputFiles holds what output_files adds to Given.
	outputFiles Given
}

// countHosts counts the hosts by status, in the order in which they are listed. After a success, those that no play
// selected are left out.
func (r Result) countHosts() (total int, parts []string) {
	counts := map[Status]int{}
	for _, host := range r.Hosts {
		if host.Status != NotRun || r.Failure != nil {
			counts[host.Status]++
			total++
		}
	}
	for _, status := range []Status{Failed, Unreachable, Interrupted, Changed, OK, NotRun} {
		word := cmp.Or(map[Status]string{Interrupted: "cut short", NotRun: "not run"}[status], string(status))
		if count := counts[status]; count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", word))
		}
	}
	return total, parts
}

// Summary says in a line what the run did: "40 hosts: 3 changed, 37 ok, in 42s".
func (r Result) Summary() string {
	total, parts := r.countHosts()
	took := "in " + max(time.Second, r.FinishedAt.Sub(r.StartedAt).Round(time.Second)).String()
	if total == 0 {
		return "0 hosts, " + took
	}
	return report.Count(total, "host") + ": " + strings.Join(append(parts, took), ", ")
}

// lastLine sums the run up for its progress and its log: "DONE: 3 hosts changed, 37 ok".
func (r Result) lastLine() string {
	word := map[Status]string{OK: "DONE", Changed: "DONE", Failed: "FAILED", Interrupted: "INTERRUPTED"}[r.Status]
	_, parts := r.countHosts()
	if len(parts) == 0 {
		return word
	}
	count, status, _ := strings.Cut(parts[0], " ")
	parts[0] = count + " hosts " + status
	if count == "1" {
		parts[0] = "1 host " + status
	}
	return word + ": " + strings.Join(parts, ", ")
}
