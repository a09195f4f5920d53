package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
)

// The caps keep state small. The log has everything.
const (
	maxChangedTasks = 200
	maxFailures     = 30
	maxMessageBytes = 1000
	maxMessageLines = 12
	maxNameBytes    = 200
	maxDiffBytes    = 24 << 10
	maxStdoutBytes  = 32 << 10
)

// TaskFailure is a task that failed on a host, or that was running there when the run ended.
type TaskFailure struct {
	Host, Task, Path, Message string
	Unreachable               bool
}

// Tally is what one run of ansible-playbook did.
type Tally struct {
	Version string
	// Hosts are all that the run could have touched, and Groups those of its inventory.
	Hosts, Groups []string
	// Unmatched holds the host patterns of the plays that had no hosts.
	Unmatched []string
	Counts    map[string]ansible.Counts
	// Ended says that the playbook came to its recap, and Finished holds the hosts that were in it to the end.
	Ended    bool
	Finished map[string]bool
	// RanTask says that some host came to a task other than the gathering of facts.
	RanTask      bool
	ChangedTasks []string
	// Changes holds the changed tasks by host, and Diffs the changes to files as text.
	Changes  map[string][]string
	Diffs    string
	Failures []TaskFailure
	Outputs  Outputs
	// Abort is why our plugins ended the run, if they did.
	Abort string
	// Stdout and Stderr hold both ends of what Ansible printed.
	Stdout, Stderr string

	masker  *Masker
	running map[string]TaskFailure
	changes int
}

func newTally(masker *Masker) *Tally {
	return &Tally{
		masker: masker, Counts: map[string]ansible.Counts{}, Finished: map[string]bool{},
		Changes: map[string][]string{}, running: map[string]TaskFailure{},
	}
}

func (t *Tally) event(e ansible.Event) {
	name := Shorten(e.Name, maxNameBytes, 2)
	switch e.Kind {
	case ansible.Started:
		t.Version = e.Version
	case ansible.Inventory:
		t.Hosts, t.Groups, t.Ended, t.Finished = e.Hosts, e.Groups, false, map[string]bool{}
	case ansible.Play:
		if len(e.Hosts) == 0 && !slices.Contains(t.Unmatched, e.Pattern) {
			t.Unmatched = append(t.Unmatched, e.Pattern)
		}
	case ansible.Task:
		t.running[e.Host] = TaskFailure{Host: e.Host, Task: name, Path: e.Path}
	case ansible.Result:
		t.result(e, name)
	case ansible.Diff:
		if len(t.Diffs) < maxDiffBytes {
			t.Diffs += fmt.Sprintf("%s: %s\n%s\n", e.Host, name, Indent(Shorten(strings.TrimRight(e.Detail, "\n"), 4000, 60), 2))
		}
	case ansible.Output:
		t.Outputs.set(e, t.masker)
	case ansible.Recap:
		t.Ended = true
		clear(t.running) // An include starts as a task does, and has no result.
		for host, counts := range e.Totals {
			t.Counts[printable(host)] = counts
		}
		for _, host := range e.Hosts {
			t.Finished[host] = true
		}
	case ansible.Error:
		t.Abort = e.Message
	case ansible.Text:
		if stream := map[string]*string{"stdout": &t.Stdout, "stderr": &t.Stderr}[e.Name]; stream != nil {
			*stream = keepEnds(*stream, e.Message)
		}
	}
}

func keepEnds(text, line string) string {
	text += line + "\n"
	if len(text) > maxStdoutBytes {
		return Shorten(text, maxStdoutBytes*3/4, maxStdoutBytes)
	}
	return text
}

func (t *Tally) result(e ansible.Event, name string) {
	delete(t.running, e.Host)
	t.Counts[e.Host] = e.Counts
	t.RanTask = t.RanTask || e.Action != "gather_facts"
	switch e.Status {
	case "changed":
		if len(t.ChangedTasks) < maxChangedTasks && !slices.Contains(t.ChangedTasks, name) {
			t.ChangedTasks = append(t.ChangedTasks, name)
		}
		// Every host is named, since each is to be repaired.
		if t.changes++; t.changes <= maxChangedTasks || t.Changes[e.Host] == nil {
			t.Changes[e.Host] = append(t.Changes[e.Host], name)
		}
	case "failed", "unreachable":
		t.Failures = append(t.Failures, TaskFailure{
			Host: e.Host, Task: name, Path: e.Path, Unreachable: e.Status == "unreachable",
			Message: Shorten(e.Message, maxMessageBytes, maxMessageLines),
		})
	}
}

// KeptFailures returns the failures that fit in state.
func (t *Tally) KeptFailures() []TaskFailure { return t.Failures[:min(len(t.Failures), maxFailures)] }

// Running returns the tasks that had started and not ended, by host name.
func (t *Tally) Running() []TaskFailure {
	var tasks []TaskFailure
	for _, host := range slices.Sorted(maps.Keys(t.running)) {
		tasks = append(tasks, t.running[host])
	}
	return tasks
}
