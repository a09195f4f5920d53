package runner

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/scripted"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	m.Run()
}

func numbered(events []job.Event) []job.Event {
	events = slices.Clone(events)
	for i := range events {
		events[i].Number = i + 1
	}
	return events
}

func judged(events []job.Event, want expectation, stopped error) Result {
	t := newTally(nil, new(secret.Set))
	for _, event := range events {
		t.add(event)
	}
	want.playbooks = max(want.playbooks, 1)
	return verdict(t, want, stopped)
}

func without(events []job.Event, kind job.Kind, host string) []job.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e job.Event) bool { return e.Kind == kind && e.Host == host })
}

func endedWith(events []job.Event, ending job.Ending) []job.Event {
	return append(without(events, job.End, ""), job.Event{Kind: job.End, Ending: ending})
}

// stoppedOn takes a host out of those that the recap calls finished.
func stoppedOn(events []job.Event, host string) []job.Event {
	events = slices.Clone(events)
	recap := &events[len(events)-2]
	recap.Hosts = slices.DeleteFunc(slices.Clone(recap.Hosts), func(name string) bool { return name == host })
	return events
}

func names(set map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(set)), " ") }

func TestVerdict(t *testing.T) {
	ab, task := []string{"a", "b"}, scripted.Task
	okOnA := task("a", "t", job.TaskOK)
	good := scripted.Playbook(ab, okOnA, task("b", "t", job.TaskChanged))
	bFailed := scripted.Playbook(ab, okOnA, task("b", "t", job.TaskFailed))
	bGone := scripted.Playbook(ab, okOnA, task("b", "t", job.TaskUnreachable))
	onlyBGone := scripted.Playbook([]string{"b"}, task("b", "t", job.TaskUnreachable))
	cutOff := without(without(good, job.Result, "b"), job.Recap, "")
	delegateGone := task("a", "t", job.TaskIgnored)
	delegateGone[2].Unreached = "b"
	one := func(e job.Event) []job.Event { return []job.Event{e} }
	then := func(events []job.Event, kinds ...job.Kind) []job.Event {
		for _, kind := range kinds {
			events = slices.Insert(slices.Clone(events), len(events)-1, job.Event{Kind: kind, Host: "b", Message: "it answers"})
		}
		return events
	}
	destroy := expectation{policy: job.Teardown.Policy(), mustReachAHost: true}
	apply, teardown := expectation{policy: job.Apply.Policy()}, expectation{policy: job.Teardown.Policy()}
	lenient := expectation{policy: job.Apply.Policy(), continuePastUnreachable: true}

	for name, c := range map[string]struct {
		events  []job.Event
		want    expectation
		stopped error
		// says is in the failure or, for a success, in its warning.
		status              Status
		says, finished, due string
		retries             bool
	}{
		"success":      {events: good, want: apply, status: Changed, finished: "a b"},
		"stopped late": {events: good, want: apply, stopped: context.Canceled, status: Changed, finished: "a b"},
		"failed host":  {events: bFailed, want: apply, status: Failed, says: "failed on 1 of 2 hosts", finished: "a", due: "b", retries: true},
		"cut short by another": {
			events: stoppedOn(bFailed, "a"), want: apply, status: Failed, says: "stopped before the end on a", due: "a b", retries: true,
		},
		"cut short by nothing": {events: stoppedOn(good, "a"), want: apply, status: Failed, says: "No task failed", finished: "b", due: "a"},
		"cleared failure": {
			events: endedWith(scripted.Playbook(ab, task("b", "t", job.TaskFailed), task("b", "u", job.TaskOK)), job.Ending{}),
			want:   apply, status: OK, finished: "a b",
		},
		"failure on localhost": {
			events: scripted.Playbook(ab, okOnA, task("localhost", "t", job.TaskFailed)),
			want:   apply, status: Failed, says: "localhost: task", due: "a b localhost", retries: true,
		},
		"pending handler": {
			events: scripted.Playbook(ab, okOnA, one(job.Event{Kind: job.Notified, Handlers: []job.Notification{{Host: "a"}}})),
			want:   apply, status: OK, finished: "b", due: "a",
		},

		"no recap":     {events: without(good, job.Recap, ""), want: apply, status: Failed, says: "without its recap"},
		"no playbook":  {events: []job.Event{good[0], {Kind: job.End}}, want: teardown, status: Failed, says: "without its recap"},
		"no plugins":   {events: one(job.Event{Kind: job.End}), want: apply, status: Failed, says: "did not load the provider's plugins"},
		"second lost":  {events: good, want: expectation{policy: apply.policy, playbooks: 2}, status: Failed, says: "without its recap"},
		"no worker":    {events: without(without(good, job.Task, "b"), job.Result, "b"), want: apply, status: Failed, says: noWorker},
		"no result":    {events: without(good, job.Result, "b"), want: apply, status: Failed, says: noResult},
		"never queued": {events: without(good, job.Queued, "b"), want: apply, status: Failed, says: "ansible-core 2.20.3"},
		"no task":      {events: scripted.Playbook(ab), want: apply, status: Failed, says: "The plays have no tasks", finished: "a b"},
		"only loads":   {events: []job.Event{good[0], {Kind: job.End}}, want: expectation{}, status: OK},
		"aborted":      {events: scripted.Playbook(ab, okOnA, one(job.Event{Kind: job.Error, Message: "why"})), want: apply, status: Failed, says: "why"},
		"crash":        {events: endedWith(cutOff, job.Ending{Error: "bug"}), want: apply, status: Failed, says: "stopped with an error"},
		"killed":       {events: endedWith(cutOff, job.Ending{Error: "killed", Signaled: true}), want: apply, status: Interrupted, says: "it had not finished"},
		"timed out":    {events: endedWith(cutOff, job.Ending{Error: "x"}), want: apply, stopped: context.DeadlineExceeded, status: Interrupted, says: "timed out"},
		"requirements": {
			events: one(job.Event{Kind: job.End, Ending: job.Ending{Error: "no git", InRequirements: true}}),
			want:   apply, status: Failed, says: "no git", retries: true,
		},

		"teardown, host gone":      {events: then(bGone, job.Gone), want: teardown, status: OK, says: "went on without", finished: "a", due: "b"},
		"teardown, delegate gone":  {events: then(scripted.Playbook(ab, delegateGone), job.Gone), want: teardown, status: OK, says: "b: unreachable", finished: "a b"},
		"teardown, rest cut short": {events: stoppedOn(bGone, "a"), want: teardown, status: Failed, says: "end on a", due: "a b", retries: true},
		"teardown, host not gone": {
			events: then(bGone, job.NotGone),
			want:   teardown, status: Failed, says: "b is not gone: it answers", finished: "a", due: "b", retries: true,
		},
		"teardown, no evidence": {
			events: bGone, want: teardown, status: Failed, says: "b is not gone", finished: "a", due: "b", retries: true,
		},
		"destroy, none reached": {
			events: then(onlyBGone, job.Gone), want: destroy, status: Failed, says: "No host could be reached", due: "b", retries: true,
		},
		"destroy, other keys": {
			events: then(onlyBGone, job.KeyChanged, job.Gone), want: destroy, status: OK, says: "went on without", due: "b",
		},
		"teardown, host that stays": {events: good, want: expectation{policy: teardown.policy, onlyHosts: []string{"a"}}, status: Failed, says: "also ran it on b"},

		"unreachable":          {events: bGone, want: apply, status: Failed, says: "b: unreachable", finished: "a", due: "b", retries: true},
		"continue":             {events: bGone, want: lenient, status: OK, says: "tries the unreachable ones again", finished: "a", due: "b"},
		"continue, a failure":  {events: bFailed, want: lenient, status: Failed, says: "it broke", finished: "a", due: "b", retries: true},
		"continue, none other": {events: onlyBGone, want: lenient, status: Failed, says: "b: unreachable", due: "b", retries: true},
		"continue, refused key": {
			events: slices.Insert(slices.Clone(bGone), 3, job.Event{Kind: job.KeyRefused}), want: lenient, status: Failed, says: "Host key was not accepted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := judged(numbered(c.events), c.want, c.stopped)
			text := fmt.Sprint(got.Warnings)
			if got.Failure != nil {
				text = got.Failure.Summary + got.Failure.Detail("")
			}
			if got.Status != c.status || !strings.Contains(text, c.says) || c.says == "" && text != "[]" {
				t.Errorf("%s: %s", got.Status, text)
			}
			if names(got.Finished) != c.finished || names(got.Due) != c.due || got.retryable != c.retries {
				t.Errorf("finished %q, due %q, retryable %v", names(got.Finished), names(got.Due), got.retryable)
			}
		})
	}
}

// goodStream draws the events of a run that succeeds, with the tasks of its hosts in any order that keeps each host's own.
func goodStream(t *rapid.T) []job.Event {
	hosts := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3, rapid.ID).Draw(t, "hosts")
	status := rapid.SampledFrom([]string{job.TaskOK, job.TaskChanged, job.TaskSkipped, job.TaskIgnored, job.TaskRescued})
	var byHost [][]job.Event
	for _, host := range hosts {
		var events []job.Event
		for i := range rapid.IntRange(1, 3).Draw(t, "tasks") {
			events = append(events, scripted.Task(host, fmt.Sprint(i), status.Draw(t, "status"))...)
		}
		byHost = append(byHost, events)
	}
	var middle []job.Event
	for len(byHost) > 0 {
		i := rapid.IntRange(0, len(byHost)-1).Draw(t, "next")
		middle, byHost[i] = append(middle, byHost[i][0]), byHost[i][1:]
		byHost = slices.DeleteFunc(byHost, func(events []job.Event) bool { return len(events) == 0 })
	}
	return numbered(scripted.Playbook(hosts, middle))
}

func TestVerdict_aStreamThatLacksAnEventIsNeverASuccess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := goodStream(t)
		purpose := rapid.SampledFrom([]job.Purpose{job.Apply, job.Check, job.Teardown}).Draw(t, "purpose")
		want := expectation{policy: purpose.Policy(), allowNoHosts: rapid.Bool().Draw(t, "allow"), continuePastUnreachable: rapid.Bool().Draw(t, "continue")}
		if got := judged(events, want, nil); got.Failure != nil {
			t.Fatalf("the good stream failed: %v", got.Failure)
		}
		at := rapid.IntRange(0, len(events)-1).Draw(t, "at")
		dropped := slices.Delete(slices.Clone(events), at, min(len(events), at+rapid.IntRange(1, 6).Draw(t, "count")))
		damaged := map[string][]job.Event{"cut": events[:at], "lost on the way": dropped}
		// What Ansible never sends leaves no gap in the numbers. The verdict does not rest on these two kinds.
		if kind := events[at].Kind; kind != job.Play && kind != job.Playbook {
			damaged["never sent"] = numbered(slices.Delete(slices.Clone(events), at, at+1))
		}
		for how, stream := range damaged {
			if got := judged(stream, want, nil); got.Failure == nil || got.Status != Failed || len(got.Finished) > 0 {
				t.Fatalf("with the %s event %s: %s, and %q finished", events[at].Kind, how, got.Status, names(got.Finished))
			}
		}
	})
}

func TestVerdict_staysSmallWhateverFails(t *testing.T) {
	var tasks []job.Event
	for i := range 5000 {
		task := scripted.Task(fmt.Sprint("h", i), strings.Repeat("n", 9999), job.TaskFailed)
		task[2].Message = fmt.Sprint(i, strings.Repeat("m\n", 999))
		tasks = append(tasks, task...)
	}
	got := judged(numbered(scripted.Playbook(nil, tasks)), expectation{policy: job.Apply.Policy()}, nil)
	if size := len(got.Failure.Detail("")); size > 10_000 || got.Failure.Summary != "Playbook failed on 5000 of 5000 hosts" || len(got.Failures) != maxFailures {
		t.Errorf("%s, with %d bytes and %d failures kept", got.Failure.Summary, size, len(got.Failures))
	}
}

func TestPendingHandlers_countATaskThatMayHaveMadeItsChange(t *testing.T) {
	restart := []job.Notification{{Host: "a", Name: "restart"}}
	waiting, loggedIn := job.Event{Kind: job.Wait, Host: "a", Message: "SSH"}, job.Event{Kind: job.LoggedIn, Host: "a"}
	result := func(status string) job.Event { return scripted.Task("a", "t", status)[2] }
	for name, c := range map[string]struct {
		events []job.Event
		want   int
	}{
		"no result":               {nil, 1},
		"no result, never let in": {[]job.Event{waiting}, 0},
		"no result, let in late":  {[]job.Event{waiting, loggedIn}, 1},
		"unchanged":               {[]job.Event{result(job.TaskOK)}, 0},
		"never reached":           {[]job.Event{result(job.TaskUnreachable)}, 0},
		"connection lost":         {[]job.Event{loggedIn, result(job.TaskUnreachable)}, 1},
		"notified, then ran": {[]job.Event{
			{Kind: job.Notified, Handlers: restart}, result(job.TaskChanged), {Kind: job.Handled, Handlers: []job.Notification{{Host: "a"}}},
		}, 0},
	} {
		h := newHandlers(nil)
		for _, event := range append([]job.Event{{Kind: job.MayNotify, Host: "a", Handlers: restart}}, c.events...) {
			h.add(event)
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
