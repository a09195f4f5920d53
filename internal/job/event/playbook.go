package event

import (
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Started is the first event of the Python plugins.
type Started struct {
	Version    string
	ConfigFile string `json:"config_file"`
}

// PlaybookStarted has the hosts that the run may touch, and the inventory's groups.
type PlaybookStarted struct{ Hosts, Groups []string }

// PlayStarted comes once for each batch of a serial play.
type PlayStarted struct {
	Name, Pattern string
	Hosts         []string
}

// Unmatched holds a pattern, of a play or of the limit, that matches no host or group.
type Unmatched struct{ Pattern string }

// Output is a value that a set_stats task has set on a host. A task that set nothing sends one without a Name.
type Output struct {
	Host  string
	Step  job.Step
	Name  string
	Value any
	// Owner is the host that the value is for, with per_host.
	Owner string
	// Hidden says that the task has no_log.
	Aggregate, Hidden bool
}

// Recap ends a playbook.
type Recap struct {
	// Finished holds the hosts that reached its end.
	Finished []string
	Totals   map[string]job.Counts
}

// Aborted says why our own code ends the run.
type Aborted struct{ Message string }

func (Started) isEvent()         {}
func (PlaybookStarted) isEvent() {}
func (PlayStarted) isEvent()     {}
func (Unmatched) isEvent()       {}
func (Output) isEvent()          {}
func (Recap) isEvent()           {}
func (Aborted) isEvent()         {}
