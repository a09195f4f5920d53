package converge

import (
	"slices"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Handover carries pending handlers from a resource that is deleted to the one that replaces it. Terraform tells neither
// of the other, but does both in one process, so they are matched by what they run and on which hosts.
// Its zero value is ready to use.
type Handover struct {
	mu      sync.Mutex
	deleted []replaced
	created []Spec
}

type replaced struct {
	spec     Spec
	handlers []job.Notification
}

// Deleted offers a deleted resource's handlers. It returns false if the replacement has run already,
// as it does under create_before_destroy.
func (h *Handover) Deleted(spec Spec, handlers []job.Notification) (handedOver bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(handlers) == 0 {
		return true
	}
	h.deleted = append(h.deleted, replaced{spec, handlers})
	return !slices.ContainsFunc(h.created, func(created Spec) bool { return sameRun(spec, created) && shareHosts(spec, created) })
}

// Creating returns the handlers that are pending for a resource which is about to be created.
func (h *Handover) Creating(spec Spec) []job.Notification {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.created = append(h.created, spec)
	hosts := spec.Run.Inventory.HostNames()
	declared := nameSet(hosts)
	var handlers []job.Notification
	h.deleted = slices.DeleteFunc(h.deleted, func(old replaced) bool {
		oldHosts := old.spec.Run.Inventory.HostNames()
		isReplacement := sameRun(old.spec, spec) && shareHosts(old.spec, spec)
		// With another name and playbook, it may be the replacement or not, so the handlers stay on offer.
		if isReplacement || len(hosts) > 0 && slices.Equal(oldHosts, hosts) {
			wasDeclared := nameSet(oldHosts)
			for _, n := range old.handlers {
				if declared[n.Host] || !wasDeclared[n.Host] {
					handlers = append(handlers, n)
				}
			}
		}
		return isReplacement
	})
	return handlers
}

func sameRun(a, b Spec) bool {
	return a.Run.Label() == b.Run.Label() || a.Run.Playbook == b.Run.Playbook
}

// shareHosts tells whether two specs declare a host in common or, declaring none, select their hosts alike.
func shareHosts(a, b Spec) bool {
	ofA, ofB := nameSet(a.Run.Inventory.HostNames()), b.Run.Inventory.HostNames()
	if len(ofA)+len(ofB) == 0 {
		return slices.Equal(a.Run.Limit, b.Run.Limit)
	}
	return slices.ContainsFunc(ofB, func(name string) bool { return ofA[name] })
}
