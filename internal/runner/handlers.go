package runner

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// handlers follows which handlers are pending during an attempt. handlers.py decides when one is notified and handled.
type handlers struct {
	// pending holds each notification under itself without its name, which may be masked differently in another run.
	pending map[job.Notification]job.Notification
	// possible holds, by host, what the running task notifies if it changes something.
	possible map[string][]job.Notification
	// awaited and loggedIn hold the hosts that ssh has had to wait for, and those that it has logged in to.
	awaited, loggedIn map[string]bool
	// dropped holds, by the reason, the handlers from earlier runs that will not run. leftOut holds the keys of those
	// that wait for a run with other tags.
	dropped map[string][]job.Notification
	leftOut map[job.Notification]bool
}

func newHandlers(pending []job.Notification) handlers {
	h := handlers{
		pending: map[job.Notification]job.Notification{}, possible: map[string][]job.Notification{},
		awaited: map[string]bool{}, loggedIn: map[string]bool{},
		dropped: map[string][]job.Notification{}, leftOut: map[job.Notification]bool{},
	}
	h.notify(pending)
	return h
}

func withoutName(n job.Notification) job.Notification {
	n.Name = ""
	return n
}

func (h *handlers) notify(notifications []job.Notification) {
	for _, n := range notifications {
		h.pending[withoutName(n)] = n
	}
}

func (h *handlers) forget(notifications []job.Notification) {
	for _, n := range notifications {
		delete(h.pending, withoutName(n))
	}
}

func (h *handlers) add(e event.Event) {
	switch e := e.(type) {
	case event.MayNotify:
		h.possible[e.Host] = e.Handlers
	case event.Notified:
		h.notify(e.Handlers)
	case event.Handled:
		h.forget(e.Handlers)
	case event.HandlersDropped:
		h.forget(e.Handlers)
		h.dropped[e.Why] = append(h.dropped[e.Why], e.Handlers...)
	case event.HandlersLeftOut:
		for _, n := range e.Handlers {
			h.leftOut[withoutName(n)] = true
		}
	case event.Waiting:
		h.awaited[e.Host] = h.awaited[e.Host] || e.For != ""
	case event.LoggedIn:
		h.loggedIn[e.Host] = true
	case event.TaskEnded:
		// The task may have made its change before the connection was lost.
		if e.Status == event.Unreachable && h.loggedIn[e.Unreached] {
			h.notify(h.possible[e.Host])
		}
		delete(h.possible, e.Host)
	}
}

// pendingHandlers returns what is pending once the attempt is over. A task that gave no result may have made its
// change, and the next run would find nothing to change, so its handlers count as notified.
func (h *handlers) pendingHandlers() []job.Notification {
	for host, notifications := range h.possible {
		if h.loggedIn[host] || !h.awaited[host] {
			h.notify(notifications)
		}
	}
	return slices.SortedFunc(lastTurns(maps.Values(h.pending)), func(a, b job.Notification) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Play+a.Handler+a.Task, b.Play+b.Handler+b.Task))
	})
}

// lastTurns keeps one notification of a task that ran many times, as in an include with a loop. The earlier turns had
// no flush after them, or they would not be pending, so the last one stands for all.
func lastTurns(notifications iter.Seq[job.Notification]) iter.Seq[job.Notification] {
	last, turns := map[job.Notification]job.Notification{}, map[job.Notification]int{}
	for n := range notifications {
		key, number := withoutName(n), ""
		key.Task, number, _ = strings.Cut(n.Task, ".")
		turn, _ := strconv.Atoi(number) // A handler's own notification may have no task.
		if turn >= turns[key] {
			last[key], turns[key] = n, turn
		}
	}
	return maps.Values(last)
}

func (h *handlers) warnings() []report.Warning {
	var warnings []report.Warning
	for _, why := range slices.Sorted(maps.Keys(h.dropped)) {
		warnings = append(warnings, DroppedHandlers(why, h.dropped[why]))
	}
	var leftOut []job.Notification
	for key, n := range h.pending {
		if h.leftOut[key] {
			leftOut = append(leftOut, n)
		}
	}
	if leftOut == nil {
		return warnings
	}
	return append(warnings, report.Warning{
		Summary: "Pending handlers were left out",
		Detail: "These handlers were notified in an earlier run, and the tags of this one left them out:\n\n" +
			DescribeHandlers(leftOut) + "\n\nThey stay pending until a run includes their play.",
	})
}

// DroppedHandlers names handlers that will not run. why is a sentence.
func DroppedHandlers(why string, dropped []job.Notification) report.Warning {
	return report.Warning{
		Summary: "Pending handlers were dropped",
		Detail: "These handlers were notified earlier, and did not run. " + why + "\n\n" + DescribeHandlers(dropped) +
			"\n\nIf what they do is still needed, do it by other means.",
	}
}

// DescribeHandlers lists handlers with their hosts, a line each.
func DescribeHandlers(notifications []job.Notification) string {
	hosts := map[string][]string{}
	for host, names := range HandlerNames(notifications) {
		for _, name := range names {
			hosts[name] = append(hosts[name], host)
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		lines = append(lines, fmt.Sprintf("  %s: %s", name, report.List(slices.Sorted(slices.Values(hosts[name])), 10)))
	}
	return strings.Join(lines, "\n")
}

// HandlerNames returns the names of the handlers, by host.
func HandlerNames(notifications []job.Notification) map[string][]string {
	names := map[string][]string{}
	for _, n := range notifications {
		if !slices.Contains(names[n.Host], n.Name) {
			names[n.Host] = append(names[n.Host], n.Name)
		}
	}
	return names
}
