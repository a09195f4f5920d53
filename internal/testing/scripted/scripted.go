// Package scripted is a controller for unit tests. It speaks the real stream, and sends the events that a test gives
// it.
package scripted

import (
	"context"
	"encoding/json"
	"net"
	"slices"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/launch"
)

// Launcher starts controllers that follow a script.
type Launcher struct {
	// Script returns the events for a job. If the last is not an End, the stream is closed after it.
	Script func(j job.Job, link *stream.Stream) []event.Event
	// AwaitStop holds the last event back until the provider says stop.
	AwaitStop bool

	mu   sync.Mutex
	jobs []job.Job
}

// Jobs returns the jobs that have arrived since it was last called.
func (l *Launcher) Jobs() []job.Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	jobs := l.jobs
	l.jobs = nil
	return jobs
}

// Check finds nothing.
func (l *Launcher) Check(context.Context, job.Job) error { return nil }

// Start starts a controller in this process.
func (l *Launcher) Start(_ context.Context, j job.Job, _ func(string)) (launch.Started, error) {
	near, far := net.Pipe()
	go l.serve(stream.ControllerSide(far, false))
	return launch.Started{Stream: near, Job: j, Files: launch.SameFiles{}}, nil
}

func (l *Launcher) serve(link *stream.Stream) {
	defer link.Close()
	var j job.Job
	channel, err := link.Accept()
	if err != nil || channel.Receive(&j) != nil {
		return
	}
	l.mu.Lock()
	l.jobs = append(l.jobs, j)
	l.mu.Unlock()
	events := l.Script(j, link)
	for i, e := range events {
		if l.AwaitStop && i == len(events)-1 {
			_ = channel.Receive(&stream.Stop{}) // If the stream has ended, so has the test.
		}
		if channel.SendEvent(e) != nil {
			return
		}
	}
	channel.Close()
	for channel.Receive(&stream.Stop{}) == nil {
	}
}

// Hosts returns the declared hosts that a job runs on.
func Hosts(j job.Job) []string {
	var declared struct{ Hosts []struct{ Name string } }
	_ = json.Unmarshal(j.Inventory.Declared, &declared) // Without any, there are none.
	var hosts []string
	for _, host := range declared.Hosts {
		only := j.Inventory.OnlyHosts
		if !slices.Contains(j.Inventory.SkipHosts, host.Name) && (len(only) == 0 || slices.Contains(only, host.Name)) {
			hosts = append(hosts, host.Name)
		}
	}
	return hosts
}

// Task returns the events of one task on one host. Each edit changes its result, and through that its Task.
func Task(host, name string, status event.Status, edits ...func(*event.TaskEnded)) []event.Event {
	ended := event.TaskEnded{Task: event.Task{Host: host, ID: name, Name: name}, Status: status}
	switch status {
	case event.Failed:
		ended.Counts.Failed = 1
		ended.Message = "it broke"
	case event.Unreachable:
		ended.Counts.Unreachable = 1
		ended.Message, ended.Unreached = "no route", host
	case event.Changed:
		ended.Counts = job.Counts{OK: 1, Changed: 1}
	default:
		ended.Counts.OK = 1
	}
	for _, edit := range edits {
		edit(&ended)
	}
	return []event.Event{event.TaskQueued{Task: ended.Task}, event.TaskStarted{Task: ended.Task}, ended}
}

// Playbook returns the events of a whole attempt on some hosts, with these in the middle.
// Each host finishes, unless one of its tasks failed or was unreachable.
func Playbook(hosts []string, middle ...[]event.Event) []event.Event {
	recap := event.Recap{Finished: slices.Clone(hosts), Totals: map[string]job.Counts{}}
	var end event.End
	for _, e := range slices.Concat(middle...) {
		ended, isResult := e.(event.TaskEnded)
		if !isResult {
			continue
		}
		recap.Totals[ended.Host] = ended.Counts
		recap.Finished = slices.DeleteFunc(recap.Finished, func(host string) bool { return host == ended.Host })
		if ended.Status == event.Failed || ended.Status == event.Unreachable {
			end = event.End{Error: "exit status 2", HostsFailed: true}
		} else {
			recap.Finished = append(recap.Finished, ended.Host)
		}
	}
	start := []event.Event{
		event.Started{Version: "2.20.3"},
		event.PlaybookStarted{Hosts: hosts, Groups: []string{"all"}},
		event.PlayStarted{Name: "play", Hosts: hosts},
	}
	return slices.Concat(start, slices.Concat(middle...), []event.Event{recap, end})
}
