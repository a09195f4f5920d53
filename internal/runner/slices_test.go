package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/scripted"
)

// slicedRun returns a run in which the hosts a and b are listed, and then get a slice each.
func slicedRun(t *testing.T, script func(host string) []event.Event) (*Runner, *scripted.Launcher, Spec) {
	r, launcher, spec := scriptedRun(t, func(j job.Job, _ *stream.Stream) []event.Event {
		if j.Purpose != job.CheckSyntax {
			return script(j.Inventory.OnlyHosts[0])
		}
		return []event.Event{
			event.Started{Version: "2.20.3"}, event.ListedPlay{Hosts: []string{"a", "b"}},
			event.ListedHosts{Hosts: []string{"a", "b"}}, event.End{},
		}
	})
	spec.Slices = 8
	return r, launcher, spec
}

func oneTask(host string, status event.Status, more ...event.Event) []event.Event {
	return scripted.Playbook([]string{host}, more, scripted.Task(host, "t", status))
}

func TestSlices_aSliceFailsItsOwnHostsOnly(t *testing.T) {
	whole := oneTask("b", event.OK)
	for name, c := range map[string]struct {
		b                 []event.Event
		onUnreachable     job.OnUnreachable
		summary, finished string
	}{
		"it succeeds": {b: whole, finished: "[a b]"},
		"its host fails": {
			b: oneTask("b", event.Failed), summary: "Playbook failed on 1 of 2 hosts", finished: "[a]",
		},
		"it is lost at once":    {summary: "Controller was lost", finished: "[a]"},
		"it is lost at its end": {b: whole[:len(whole)-1], summary: "Controller was lost", finished: "[a]"},
		"a task gets no result": {
			b: slices.Concat(whole[:5], whole[6:]), summary: "Playbook did not run to its end", finished: "[a]",
		},
		"its inventory lacks b": {
			b: scripted.Playbook(nil), summary: "Playbook did not run to its end", finished: "[a]",
		},
		"it runs another's host": {
			b: oneTask("a", event.OK), summary: "Playbook ran on hosts that stay", finished: "[a]",
		},
		"its only host is unreachable, which is allowed": {
			b: oneTask("b", event.Unreachable), onUnreachable: job.Continue, finished: "[a]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, _, spec := slicedRun(t, func(host string) []event.Event {
				return map[string][]event.Event{"a": oneTask("a", event.Changed), "b": c.b}[host]
			})
			spec.OnUnreachable = c.onUnreachable
			result, summary := r.Run(t.Context(), spec), ""
			if result.Failure != nil {
				summary = result.Failure.Summary
			}
			finished := fmt.Sprint(slices.Sorted(maps.Keys(result.Finished)))
			if summary != c.summary || finished != c.finished || result.Unfinished["b"] == result.Finished["b"] {
				t.Errorf("got %q with %s finished and %v not", summary, finished, result.Unfinished)
			}
			says := map[bool]string{false: "a finished.", true: "The inventory had b when"}[name == "its inventory lacks b"]
			if c.summary != "" && !strings.Contains(result.Failure.Detail(""), says) {
				t.Errorf("want %q in:\n%s", says, result.Failure.Detail(""))
			}
		})
	}
}

func TestSlices_eachGetsItsOwnPendingHandlersAndTheRunKeepsWhatIsLeft(t *testing.T) {
	pending := []job.Notification{{Host: "a", Handler: "h"}, {Host: "b", Handler: "h"}}
	r, launcher, spec := slicedRun(t, func(host string) []event.Event {
		if host == "a" {
			return oneTask("a", event.OK, event.Handled{Handlers: pending[:1]})
		}
		return nil
	})
	spec.Earlier.PendingHandlers = pending
	if result := r.Run(t.Context(), spec); !slices.Equal(result.PendingHandlers, pending[1:]) {
		t.Errorf("still pending: %v", result.PendingHandlers)
	}
	for _, j := range launcher.Jobs()[1:] {
		if len(j.PendingHandlers) != 1 || j.PendingHandlers[0].Host != j.Inventory.OnlyHosts[0] {
			t.Errorf("the slice of %v got %v", j.Inventory.OnlyHosts, j.PendingHandlers)
		}
	}
}

func TestSlices_aTeardownRunsOnOneController(t *testing.T) {
	r, launcher, spec := scriptedRun(t, func(job.Job, *stream.Stream) []event.Event { return oneTask("a", event.OK) })
	spec.Slices, spec.Purpose = 8, job.Teardown
	if result, jobs := r.Run(t.Context(), spec), launcher.Jobs(); result.Failure != nil || len(jobs) != 1 ||
		jobs[0].Sliced {
		t.Errorf("%d jobs gave %v", len(jobs), result.Failure)
	}
}
