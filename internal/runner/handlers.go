package runner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// handlers follows which handlers are pending during an attempt. handlers.py decides when one is notified and handled.
type handlers struct {
	// pending holds each notification under itself without its name, which may be masked differently in another run.
	pending map[job.Notification]job.Notification
	// possible holds, by host, what the running task notifies if it changes something.
	possible map[string][]job.Notification
	// awaited and loggedIn hold the hosts that ssh has had to wait for, and those that it has logged in to.
	awaited, loggedIn map[string]bool
	// gone holds the handlers that were dropped because the playbook no longer has them.
	gone []job.Notification
}

func newHandlers(pending []job.Notification) handlers {
	h := handlers{
		pending: map[job.Notification]job.Notification{}, possible: map[string][]job.Notification{},
		awaited: map[string]bool{}, loggedIn: map[string]bool{},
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

func (h *handlers) add(e job.Event) {
	switch e.Kind {
	case job.MayNotify:
		h.possible[e.Host] = e.Handlers
	case job.Notified:
		h.notify(e.Handlers)
	case job.Handled, job.HandlersGone:
		for _, n := range e.Handlers {
			delete(h.pending, withoutName(n))
		}
		if e.Kind == job.HandlersGone {
			h.gone = append(h.gone, e.Handlers...)
		}
	case job.Wait:
		h.awaited[e.Host] = h.awaited[e.Host] || e.Message != ""
	case job.LoggedIn:
		h.loggedIn[e.Host] = true
	case job.Result:
		// The task may have made its change before the connection was lost.
		if e.Status == job.TaskUnreachable && h.loggedIn[e.Unreached] {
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
	return slices.SortedFunc(maps.Values(h.pending), func(a, b job.Notification) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Play+a.Handler+a.Task, b.Play+b.Handler+b.Task))
	})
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
