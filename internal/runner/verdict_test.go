package runner

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/scripted"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/seed"
)

func TestMain(m *testing.M) {
	seed.ForRapid()
	_ = flag.Set("rapid.checks", "1000")
	m.Run()
}

func judged(events []event.Event, want expectation, stopped error) Result {
	t := newTally(nil, new(secret.Set))
	for _, e := range events {
		t.add(e)
	}
	want.playbooks = max(want.playbooks, 1)
	want.onUnreachable = cmp.Or(want.policy.OnUnreachable, want.onUnreachable)
	return verdict(t, want, stopped)
}

// without drops the events of one type. With a host, it drops only those of that host's tasks.
func without[E event.Event](events []event.Event, host string) []event.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool {
		_, matches := e.(E)
		event.EditTask(e, func(task *event.Task) { matches = matches && task.Host == host })
		return matches
	})
}

func endedWith(events []event.Event, ending event.End) []event.Event {
	return append(without[event.End](events, ""), ending)
}

// stoppedOn takes a host out of those that the recap calls finished.
func stoppedOn(events []event.Event, host string) []event.Event {
	events = slices.Clone(events)
	recap := events[len(events)-2].(event.Recap)
	recap.Finished = slices.DeleteFunc(slices.Clone(recap.Finished), func(name string) bool { return name == host })
	events[len(events)-2] = recap
	return events
}

func names(set map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(set)), " ") }

func TestVerdict(t *testing.T) {
	ab, task := []string{"a", "b"}, scripted.Task
	okOnA := task("a", "t", event.OK)
	good := scripted.Playbook(ab, okOnA, task("b", "t", event.Changed))
	bFailed := scripted.Playbook(ab, okOnA, task("b", "t", event.Failed))
	bGone := scripted.Playbook(ab, okOnA, task("b", "t", event.Unreachable))
	onlyBGone := scripted.Playbook([]string{"b"}, task("b", "t", event.Unreachable))
	cutOff := without[event.Recap](without[event.TaskEnded](good, "b"), "")
	delegateGone := task("a", "t", event.Ignored, func(e *event.TaskEnded) { e.Unreached = "b" })
	one := func(e event.Event) []event.Event { return []event.Event{e} }
	then := func(events []event.Event, more ...event.Event) []event.Event {
		return slices.Insert(slices.Clone(events), len(events)-1, more...)
	}
	gone := event.Gone{Host: "b"}
	destroy := expectation{policy: job.Teardown.Policy(), mustReachAHost: true}
	apply, teardown := expectation{policy: job.Apply.Policy()}, expectation{policy: job.Teardown.Policy()}
	lenient := expectation{policy: job.Apply.Policy(), onUnreachable: job.Continue}

	for name, c := range map[string]struct {
		events  []event.Event
		want    expectation
		stopped error
		// says is in the failure or, for a success, in its warning.
		status                     Status
		says, finished, unfinished string
		retries                    bool
	}{
		"success":      {events: good, want: apply, status: Changed, finished: "a b"},
		"stopped late": {events: good, want: apply, stopped: context.Canceled, status: Changed, finished: "a b"},
		"failed host": {
			events: bFailed, want: apply, status: Failed, says: "failed on 1 of 2 hosts", finished: "a",
			unfinished: "b", retries: true,
		},
		"cut short by another": {
			events: stoppedOn(bFailed, "a"), want: apply, status: Failed, says: "stopped before the end on a",
			unfinished: "a b", retries: true,
		},
		"cut short by nothing": {
			events: stoppedOn(good, "a"), want: apply, status: Failed, says: "No task failed", finished: "b",
			unfinished: "a",
		},
		"cleared failure": {
			events: endedWith(scripted.Playbook(ab, task("b", "t", event.Failed), task("b", "u", event.OK)),
				event.End{}),
			want: apply, status: OK, finished: "a b",
		},
		"failure on localhost": {
			events: scripted.Playbook(ab, okOnA, task("localhost", "t", event.Failed)),
			want:   apply, status: Failed, says: "localhost: task", unfinished: "a b localhost", retries: true,
		},
		"pending handler": {
			events: scripted.Playbook(ab, okOnA, one(event.Notified{Handlers: []job.Notification{{Host: "a"}}})),
			want:   apply, status: OK, finished: "b", unfinished: "a",
		},

		"no recap": {
			events: without[event.Recap](good, ""), want: apply, status: Failed, says: "without its recap",
		},
		"no playbook": {
			events: []event.Event{good[0], event.End{}}, want: teardown, status: Failed, says: "without its recap",
		},
		"no plugins": {
			events: one(event.End{}), want: apply, status: Failed, says: "did not load the provider's plugins",
		},
		"second lost": {
			events: good, want: expectation{policy: apply.policy, playbooks: 2}, status: Failed,
			says: "without its recap",
		},
		"no worker": {
			events: without[event.TaskEnded](without[event.TaskStarted](good, "b"), "b"), want: apply, status: Failed,
			says: noWorker,
		},
		"no result": {events: without[event.TaskEnded](good, "b"), want: apply, status: Failed, says: noResult},
		"never queued": {
			events: without[event.TaskQueued](good, "b"), want: apply, status: Failed, says: "ansible-core 2.20.3",
		},
		"no task": {
			events: scripted.Playbook(ab), want: apply, status: Failed, says: "The plays have no tasks",
			finished: "a b",
		},
		"only loads": {events: []event.Event{good[0], event.End{}}, want: expectation{}, status: OK},
		"aborted": {
			events: scripted.Playbook(ab, okOnA, one(event.Aborted{Message: "why"})), want: apply, status: Failed,
			says: "why",
		},
		"crash": {
			events: endedWith(cutOff, event.End{Error: "bug"}), want: apply, status: Failed,
			says: "stopped with an error",
		},
		"killed": {
			events: endedWith(cutOff, event.End{Error: "killed", Signaled: true}), want: apply, status: Interrupted,
			says: "it had not finished",
		},
		"timed out": {
			events: endedWith(cutOff, event.End{Error: "x"}), want: apply, stopped: context.DeadlineExceeded,
			status: Interrupted, says: "timed out",
		},
		"requirements": {
			events: one(event.End{Error: "no git", InRequirements: true}),
			want:   apply, status: Failed, says: "no git", retries: true,
		},

		"teardown, host gone": {
			events: then(bGone, gone), want: teardown, status: OK, says: "went on without", finished: "a",
			unfinished: "b",
		},
		"teardown, delegate gone": {
			events: then(scripted.Playbook(ab, delegateGone), gone), want: teardown, status: OK, says: "b: unreachable",
			finished: "a b",
		},
		"teardown, rest cut short": {
			events: stoppedOn(bGone, "a"), want: teardown, status: Failed, says: "end on a", unfinished: "a b",
			retries: true,
		},
		"teardown, host not gone": {
			events: then(bGone, event.NotGone{Host: "b", Why: "it answers"}),
			want:   teardown, status: Failed, says: "b is not gone: it answers", finished: "a", unfinished: "b",
			retries: true,
		},
		"teardown, no evidence": {
			events: bGone, want: teardown, status: Failed, says: "b is not gone", finished: "a", unfinished: "b",
			retries: true,
		},
		"destroy, none reached": {
			events: then(onlyBGone, gone), want: destroy, status: Failed, says: "No host could be reached",
			unfinished: "b", retries: true,
		},
		"destroy, other keys": {
			events: then(onlyBGone, event.KeyChanged{Host: "b"}, gone), want: destroy, status: OK,
			says: "went on without", unfinished: "b",
		},
		"teardown, host that stays": {
			events: good, want: expectation{policy: teardown.policy, onlyHosts: []string{"a"}}, status: Failed,
			says: "also ran it on b",
		},

		"unreachable": {
			events: bGone, want: apply, status: Failed, says: "b: unreachable", finished: "a", unfinished: "b",
			retries: true,
		},
		"continue": {
			events: bGone, want: lenient, status: OK, says: "tries the unreachable ones again", finished: "a",
			unfinished: "b",
		},
		"continue, a failure": {
			events: bFailed, want: lenient, status: Failed, says: "it broke", finished: "a", unfinished: "b",
			retries: true,
		},
		"continue, none other": {
			events: onlyBGone, want: lenient, status: Failed, says: "b: unreachable", unfinished: "b", retries: true,
		},
		"continue, refused key": {
			events: then(bGone, event.KeyRefused{}), want: lenient, status: Failed, says: "Host key was not accepted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := judged(c.events, c.want, c.stopped)
			text := fmt.Sprint(got.Warnings)
			if got.Failure != nil {
				text = got.Failure.Summary + got.Failure.Detail("")
			}
			if got.Status != c.status || !strings.Contains(text, c.says) || c.says == "" && text != "[]" {
				t.Errorf("%s: %s", got.Status, text)
			}
			if names(got.Finished) != c.finished || names(got.Unfinished) != c.unfinished ||
				got.retryable != c.retries {
				t.Errorf("finished %q, unfinished %q, retryable %v", names(got.Finished), names(got.Unfinished),
					got.retryable)
			}
		})
	}
}

// goodStream draws the events of a run that succeeds, with the tasks of its hosts in any order that keeps each host's
// own.
func goodStream(t *rapid.T) []event.Event {
	hosts := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3, rapid.ID).Draw(t, "hosts")
	status := rapid.SampledFrom([]event.Status{event.OK, event.Changed, event.Skipped, event.Ignored, event.Rescued})
	var byHost [][]event.Event
	for _, host := range hosts {
		var events []event.Event
		for i := range rapid.IntRange(1, 3).Draw(t, "tasks") {
			events = append(events, scripted.Task(host, fmt.Sprint(i), status.Draw(t, "status"))...)
		}
		byHost = append(byHost, events)
	}
	var middle []event.Event
	for len(byHost) > 0 {
		i := rapid.IntRange(0, len(byHost)-1).Draw(t, "next")
		middle, byHost[i] = append(middle, byHost[i][0]), byHost[i][1:]
		byHost = slices.DeleteFunc(byHost, func(events []event.Event) bool { return len(events) == 0 })
	}
	return scripted.Playbook(hosts, middle)
}

func TestVerdict_aStreamThatLacksAnEventIsNeverASuccess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := goodStream(t)
		purpose := rapid.SampledFrom([]job.Purpose{job.Apply, job.Check, job.Teardown}).Draw(t, "purpose")
		want := expectation{policy: purpose.Policy(), allowNoHosts: rapid.Bool().Draw(t, "allow")}
		want.onUnreachable = rapid.SampledFrom([]job.OnUnreachable{job.Fail, job.Continue}).Draw(t, "on_unreachable")
		if got := judged(events, want, nil); got.Failure != nil {
			t.Fatalf("the good stream failed: %v", got.Failure)
		}
		at := rapid.IntRange(0, len(events)-1).Draw(t, "at")
		damaged := map[string][]event.Event{"cut": events[:at]}
		// One that is lost on the way ends the stream. The verdict does not rest on these two kinds.
		switch events[at].(type) {
		case event.PlayStarted, event.PlaybookStarted:
		default:
			damaged["never sent"] = slices.Delete(slices.Clone(events), at, at+1)
		}
		for how, stream := range damaged {
			if got := judged(stream, want, nil); got.Failure == nil || got.Status != Failed || len(got.Finished) > 0 {
				t.Fatalf("with the %T event %s: %s, and %q finished", events[at], how, got.Status, names(got.Finished))
			}
		}
	})
}

func TestVerdict_staysSmallWhateverFails(t *testing.T) {
	var tasks []event.Event
	for i := range 5000 {
		task := scripted.Task(fmt.Sprint("h", i), strings.Repeat("n", 9999), event.Failed, func(e *event.TaskEnded) {
			e.Message = fmt.Sprint(i, strings.Repeat("m\n", 999))
		})
		tasks = append(tasks, task...)
	}
	got := judged(scripted.Playbook(nil, tasks), expectation{policy: job.Apply.Policy()}, nil)
	if size := len(got.Failure.Detail("")); size > 10_000 ||
		got.Failure.Summary != "Playbook failed on 5000 of 5000 hosts" || len(got.Failures) != maxFailures {
		t.Errorf("%s, with %d bytes and %d failures kept", got.Failure.Summary, size, len(got.Failures))
	}
}

func TestPendingHandlers_countATaskThatMayHaveMadeItsChange(t *testing.T) {
	restart := []job.Notification{{Host: "a", Name: "restart"}}
	waiting, loggedIn := event.Waiting{Host: "a", For: "SSH"}, event.LoggedIn{Host: "a"}
	result := func(status event.Status) event.Event { return scripted.Task("a", "t", status)[2] }
	for name, c := range map[string]struct {
		events []event.Event
		want   int
	}{
		"no result":               {nil, 1},
		"no result, never let in": {[]event.Event{waiting}, 0},
		"no result, let in late":  {[]event.Event{waiting, loggedIn}, 1},
		"unchanged":               {[]event.Event{result(event.OK)}, 0},
		"never reached":           {[]event.Event{result(event.Unreachable)}, 0},
		"connection lost":         {[]event.Event{loggedIn, result(event.Unreachable)}, 1},
		"notified, then ran": {[]event.Event{
			event.Notified{Handlers: restart}, result(event.Changed),
			event.Handled{Handlers: []job.Notification{{Host: "a"}}},
		}, 0},
	} {
		h := newHandlers(nil)
		for _, e := range append([]event.Event{event.MayNotify{Host: "a", Handlers: restart}}, c.events...) {
			h.add(e)
		}
		if got := h.pendingHandlers(); len(got) != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestPendingHandlers_keepOneTurnOfALoop(t *testing.T) {
	h := newHandlers([]job.Notification{{Host: "a", Task: "other.1"}})
	for turn := range 1000 {
		h.notify([]job.Notification{{Host: "a", Task: fmt.Sprint("write.", turn+1)}})
	}
	if got := h.pendingHandlers(); len(got) != 2 || got[1].Task != "write.1000" {
		t.Errorf("%d are pending", len(got))
	}
}
