package event

import (
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Task is one task on one host.
type Task struct {
	Host string
	// ID is Ansible's, and the same for all hosts. Path has the file and the line.
	ID, Name, Path string
}

// TaskQueued says that Ansible wants a worker for a task.
type TaskQueued struct{ Task }

// TaskStarted says that the worker starts.
type TaskStarted struct{ Task }

// TaskNote tells of a running task: a retry in Message, or the result of a loop's item in Detail.
type TaskNote struct {
	Task
	Message, Detail string
}

// TaskDiff holds the lines that a running task has changed in a file.
type TaskDiff struct {
	Task
	File, Lines string
	// Sides hold the whole file before and after. They are only searched for secrets.
	Sides []string
}

// TaskEnded is a task's result.
type TaskEnded struct {
	Task
	Action string
	Status Status
	// Message is the cause of a failure, and Detail is what else Ansible would print.
	Message, Detail string
	// Counts are the host's so far.
	Counts job.Counts
	// Unreached names the host that the task could not connect to, which with delegate_to is not Host.
	Unreached string
	// MayRun marks a task that only check mode has skipped.
	MayRun bool `json:"may_run"`
}

// EditTask returns an event with its Task changed, if it has one.
func EditTask(e Event, edit func(*Task)) Event {
	switch e := e.(type) {
	case TaskQueued:
		edit(&e.Task)
		return e
	case TaskStarted:
		edit(&e.Task)
		return e
	case TaskNote:
		edit(&e.Task)
		return e
	case TaskDiff:
		edit(&e.Task)
		return e
	case TaskEnded:
		edit(&e.Task)
		return e
	}
	return e
}

// Status is how a task ended.
type Status string

// The statuses.
const (
	OK          Status = "ok"
	Changed     Status = "changed"
	Skipped     Status = "skipped"
	Failed      Status = "failed"
	Unreachable Status = "unreachable"
	Ignored     Status = "ignored"
	Rescued     Status = "rescued"
)

// MayNotify holds the handlers that a host's running task notifies if it changes something.
type MayNotify struct {
	Host     string
	Handlers []job.Notification
}

// Notified holds handlers that are pending from now on.
type Notified struct{ Handlers []job.Notification }

// Handled holds handlers that are no longer pending.
type Handled struct{ Handlers []job.Notification }

// HandlersDropped holds handlers from an earlier run that will not run.
type HandlersDropped struct {
	Handlers []job.Notification
	Why      string
}

// HandlersLeftOut holds handlers from an earlier run that stay pending, because tags leave them out.
type HandlersLeftOut struct{ Handlers []job.Notification }

func (TaskQueued) isEvent()      {}
func (TaskStarted) isEvent()     {}
func (TaskNote) isEvent()        {}
func (TaskDiff) isEvent()        {}
func (TaskEnded) isEvent()       {}
func (MayNotify) isEvent()       {}
func (Notified) isEvent()        {}
func (Handled) isEvent()         {}
func (HandlersDropped) isEvent() {}
func (HandlersLeftOut) isEvent() {}
