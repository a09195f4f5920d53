package converge

import (
	"strings"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// Record is all that state says about a resource's past. Terraform drops the Memory of a tainted resource, so what its
// teardown and its replacement need is in the other fields, which are attributes.
type Record struct {
	ID      string
	Results Results
	// SucceededAt is zero until a run succeeds.
	SucceededAt     time.Time
	PlannedRun      string
	PendingHandlers []job.Notification
	// DroppedHandlers were pending on machines that FollowHosts no longer found. They are not stored.
	DroppedHandlers []job.Notification
	// ChangedFiles and Drift are what the last refresh found.
	ChangedFiles []string
	Drift        map[string][]string
	Memory       Memory
}

// Results are the attributes that describe the last run.
type Results struct {
	Status                Status
	Summary               string
	StartedAt, FinishedAt time.Time
	AnsibleVersion        string
	LogFile               string
	Hosts                 map[string]HostResult
	ChangedTasks          []string
	Failures              []FailedTask
	Outputs               runner.Outputs
	// HostKeys holds the first pinned key of each declared host that has one.
	HostKeys map[string]string
}

// Status is the attribute status, of a run or of a host: one of the runner's, or StatusAdopted.
type Status string

// StatusAdopted is that of a resource which was imported or moved from another type, and has not run yet.
const StatusAdopted Status = "adopted"

// Failed tells whether a run or a host ended in some way other than success.
func (s Status) Failed() bool {
	return s == Status(runner.Failed) || s == Status(runner.Interrupted) || s == Status(runner.Unreachable)
}

// HostResult is an entry of the attribute results.
type HostResult struct {
	Status Status
	Counts job.Counts
}

// FailedTask is an entry of the attribute failures.
type FailedTask struct{ Host, Task, Message string }

// ResultsOf returns the attributes that describe a run.
func ResultsOf(r runner.Result) Results {
	results := Results{
		Status: Status(r.Status), Summary: r.Summary(), StartedAt: r.StartedAt, FinishedAt: r.FinishedAt,
		AnsibleVersion: r.AnsibleVersion, LogFile: r.LogFile, ChangedTasks: r.ChangedTasks, Outputs: r.Outputs,
		Hosts: map[string]HostResult{}, HostKeys: hostKeys(r.Pins),
	}
	for name, host := range r.Hosts {
		results.Hosts[name] = HostResult{Status(host.Status), host.Counts}
	}
	for _, failure := range r.Failures {
		results.Failures = append(results.Failures, FailedTask{failure.Host, failure.Task, failure.Message})
	}
	return results
}

func hostKeys(pins job.Pins) map[string]string {
	keys := map[string]string{}
	for name := range pins {
		if first, _, _ := strings.Cut(pins.Keys(name), "\n"); first != "" {
			keys[name] = first
		}
	}
	return keys
}

// Phase is how far a resource has come.
type Phase int

// The phases.
const (
	// New has not run.
	New Phase = iota
	// Adopted was imported, or moved from another type. The next apply takes its hosts as configured with the inputs
	// that it has then.
	Adopted
	// Tainted has run, but has no Memory: Terraform is about to replace it.
	Tainted
	// Tracked has a Memory of the inputs and files that its hosts were last given.
	Tracked
)

// Phase returns the resource's phase.
func (r Record) Phase() Phase {
	switch {
	case r.Memory.Version != 0:
		return Tracked
	case r.Results.Status == StatusAdopted:
		return Adopted
	case r.Results.Status != "":
		return Tainted
	}
	return New
}

// Adopt returns the record of hosts that something else has configured.
func Adopt(at time.Time) Record {
	return Record{Results: Results{Status: StatusAdopted}, SucceededAt: at}
}

// pins returns the pins in memory or, for a tainted resource, the keys in its attributes.
func (r Record) pins() job.Pins {
	if r.Phase() != Tainted {
		return r.Memory.Pins
	}
	pins := job.Pins{}
	for name, key := range r.Results.HostKeys {
		pins[name] = []job.Pin{{Keys: key}}
	}
	return pins
}
