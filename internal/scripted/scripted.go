// Package scripted is a controller for unit tests. It speaks the real stream, and sends the events that a test gives it.
package scripted

import (
	"context"
	"encoding/json"
	"net"
	"slices"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/launch"
)

// Launcher starts controllers that follow a script.
type Launcher struct {
	// Script returns the events for a job. If the last is not an End, the stream is closed after it.
	Script func(j job.Job, stream *job.Stream) []job.Event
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
	go l.serve(job.ControllerSide(far, false))
	return launch.Started{Stream: near, Job: j, Files: launch.SameFiles{}}, nil
}

func (l *Launcher) serve(stream *job.Stream) {
	defer stream.Close()
	var j job.Job
	channel, err := stream.Accept()
	if err != nil || channel.Receive(&j) != nil {
		return
	}
	l.mu.Lock()
	l.jobs = append(l.jobs, j)
	l.mu.Unlock()
	events := l.Script(j, stream)
	for i, event := range events {
		if l.AwaitStop && i == len(events)-1 {
			_ = channel.Receive(&job.Stop{}) // If the stream has ended, so has the test.
		}
		if channel.SendEvent(event) != nil {
			return
		}
	}
	channel.Close()
	for channel.Receive(&job.Stop{}) == nil {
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

// Task returns the events of one task on one host.
func Task(host, name, status string) []job.Event {
	task := job.Event{Host: host, ID: name, Name: name}
	queued, started, result := task, task, task
	queued.Kind, started.Kind, result.Kind = job.Queued, job.Task, job.Result
	result.Status, result.Counts = status, job.Counts{OK: 1}
	switch status {
	case job.TaskChanged:
		result.Counts.Changed = 1
	case job.TaskFailed:
		result.Counts, result.Message = job.Counts{Failed: 1}, "it broke"
	case job.TaskUnreachable:
		result.Counts, result.Message, result.Unreached = job.Counts{Unreachable: 1}, "no route", host
	}
	return []job.Event{queued, started, result}
}

// Playbook returns the events of a whole attempt on some hosts, with these in the middle.
// Each host finishes, unless one of its tasks failed or was unreachable.
func Playbook(hosts []string, middle ...[]job.Event) []job.Event {
	recap := job.Event{Kind: job.Recap, Hosts: slices.Clone(hosts), Totals: map[string]job.Counts{}}
	end := job.Event{Kind: job.End}
	for _, event := range slices.Concat(middle...) {
		if event.Kind != job.Result {
			continue
		}
		recap.Totals[event.Host] = event.Counts
		recap.Hosts = slices.DeleteFunc(recap.Hosts, func(host string) bool { return host == event.Host })
		if event.Status == job.TaskFailed || event.Status == job.TaskUnreachable {
			end.Ending = job.Ending{Error: "exit status 2", HostsFailed: true}
		} else {
			recap.Hosts = append(recap.Hosts, event.Host)
		}
	}
	return slices.Concat([]job.Event{
		{Kind: job.Started, Version: "2.20.3"},
		{Kind: job.Playbook, Hosts: slices.Clone(hosts), Groups: []string{"all"}},
		{Kind: job.Play, Name: "play", Hosts: slices.Clone(hosts)},
	}, slices.Concat(middle...), []job.Event{recap, end})
}
