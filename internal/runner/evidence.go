package runner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// evidence checks that an attempt's events account for all that Ansible set out to do.
// Ansible's exit status does not: it can drop a task, or never start a play, and exit with status 0.
type evidence struct {
	ended             bool
	playbooks, recaps int
	// queued and running hold, by host, the task that awaits its worker and the one that awaits its result.
	queued, running map[string]report.TaskFailure
	// dropped holds the tasks that never got one or the other, although their hosts went on.
	dropped []report.TaskFailure
	// unqueued says that a worker started for a task that was not seen in the queue.
	unqueued bool
	// touched holds every host for which a task was queued.
	touched map[string]bool
}

const (
	noWorker = "Ansible started no worker for it"
	noResult = "its worker gave no result"
)

func newEvidence() evidence {
	return evidence{
		queued: map[string]report.TaskFailure{}, running: map[string]report.TaskFailure{}, touched: map[string]bool{},
	}
}

func (v *evidence) add(e event.Event) {
	switch e := e.(type) {
	case event.PlaybookStarted:
		v.playbooks++
	case event.TaskQueued:
		v.dropped = append(v.dropped, v.open(e.Host)...)
		delete(v.running, e.Host)
		v.queued[e.Host] = report.TaskFailure{Host: e.Host, Task: e.Name, Path: e.Path}
		v.touched[e.Host] = true
	case event.TaskStarted:
		_, wasQueued := v.queued[e.Host]
		v.unqueued = v.unqueued || !wasQueued
		delete(v.queued, e.Host)
		v.running[e.Host] = report.TaskFailure{Host: e.Host, Task: e.Name, Path: e.Path}
		v.touched[e.Host] = true
	case event.TaskEnded:
		delete(v.running, e.Host)
	case event.Recap:
		v.recaps++
	case event.End:
		v.ended = true
	}
}

// open returns the task that a host is waiting for, if any, with what it lacks as its message.
func (v *evidence) open(host string) []report.TaskFailure {
	var tasks []report.TaskFailure
	if task, ok := v.queued[host]; ok {
		task.Message = noWorker
		tasks = append(tasks, task)
	}
	if task, ok := v.running[host]; ok {
		task.Message = noResult
		tasks = append(tasks, task)
	}
	return tasks
}

// runningTasks returns the tasks that had started and not ended, by host name.
func (v *evidence) runningTasks() []report.TaskFailure {
	var tasks []report.TaskFailure
	for _, host := range slices.Sorted(maps.Keys(v.running)) {
		tasks = append(tasks, v.running[host])
	}
	return tasks
}

// missing says what the events lack, or returns "" if they are complete. wantRecaps is the fewest that there must be.
func (v *evidence) missing(wantRecaps int, version string) string {
	incomplete := slices.Clone(v.dropped)
	for _, host := range slices.Sorted(maps.Keys(v.touched)) {
		incomplete = append(incomplete, v.open(host)...)
	}
	switch {
	case !v.ended:
		return "Some of the run's events were lost on the way from the controller."
	case version == "":
		return "Ansible did not load the provider's plugins. An argument in extra_args, such as --version, may have " +
			"kept it from starting."
	case len(incomplete) > 0:
		return report.Describe(incomplete) +
			"\n\nThe machine that Ansible runs on may be short of open files, processes or memory. Lower forks."
	case v.unqueued:
		return fmt.Sprintf("The play's strategy, or ansible-core %s, starts tasks in a way that this provider cannot "+
			"follow. Use another strategy, or upgrade the provider.", version)
	case v.recaps < max(wantRecaps, v.playbooks):
		return "Ansible ended without its recap. An argument in extra_args, such as --list-tasks or --syntax-check, " +
			"may have kept it from running the playbook."
	}
	return ""
}
