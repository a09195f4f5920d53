package converge

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/scripted"
)

// machine is one in a world. Its address is never used again, and its hosts change.
type machine struct {
	address, id    string
	isDown, broken bool
	// events holds the playbooks that have run on it. needsHandler says that one was notified, and has not run.
	events       []string
	needsHandler bool
}

// world is some machines, and one resource that Terraform applies to them.
type world struct {
	*life
	mu       sync.Mutex
	machines []*machine
	// hosts is the configuration, and applied what the last apply had.
	hosts, applied map[string]*machine
	version        int
	// leaving holds the machines that have left by the table, and whose removal has not succeeded.
	leaving map[*machine]bool
}

func (w *world) script(j job.Job, _ *stream.Stream) []event.Event {
	w.mu.Lock()
	defer w.mu.Unlock()
	var events, gone []event.Event
	for _, host := range scripted.Hosts(j) {
		m := w.machines[slices.IndexFunc(w.machines, func(m *machine) bool {
			return m.address == j.SSH.Hosts[host].Address
		})]
		status := event.Changed
		if m.isDown {
			events = append(events, scripted.Task(host, "t", event.Unreachable)...)
			gone = append(gone, event.Gone{Host: host})
			continue
		}
		events = append(events, event.LoggedIn{Host: host})
		m.events = append(m.events, eventOf(j))
		restart := []job.Notification{{Host: host, Name: "restart " + m.address}}
		switch {
		case j.Purpose != job.Apply:
		case m.broken:
			status, m.needsHandler = event.Failed, true
			events = append(events, event.Notified{Handlers: restart})
		case slices.Contains(j.PendingHandlers, restart[0]):
			m.needsHandler = false
			events = append(events, event.Handled{Handlers: restart})
		}
		events = append(events, scripted.Task(host, "t", status)...)
	}
	return scripted.Playbook(scripted.Hosts(j), events, gone)
}

func (w *world) newMachine(withID bool) *machine {
	m := &machine{address: fmt.Sprintf("m%d.example", len(w.machines))}
	if withID {
		m.id = "i-" + m.address
	}
	w.machines = append(w.machines, m)
	return m
}

func (w *world) configuration() Spec {
	spec := fleet("")
	spec.OnDestroy, spec.Triggers = spec.OnHostRemoved, w.version
	for _, name := range slices.Sorted(maps.Keys(w.hosts)) {
		host := inventory.Host{Name: name, Address: w.hosts[name].address, InstanceID: w.hosts[name].id}
		spec.Run.Inventory.Hosts = append(spec.Run.Inventory.Hosts, host)
	}
	return spec
}

func (w *world) change(t *rapid.T) {
	name := rapid.SampledFrom([]string{"a", "b", "c", "d"})
	host, other := name.Draw(t, "host"), name.Draw(t, "other")
	m := w.hosts[host]
	switch change := rapid.SampledFrom(
		[]string{"rename", "replace", "remove", "fail", "go down", "repair", "edit"}).Draw(t, "change"); {
	case m == nil || change == "replace":
		w.hosts[host] = w.newMachine(rapid.Bool().Draw(t, "instance_id"))
	case change == "rename":
		delete(w.hosts, host)
		w.hosts[other] = m
	case change == "remove" && len(w.hosts) > 1:
		delete(w.hosts, host)
	case change == "fail":
		m.broken, w.version = true, w.version+1
	case change == "go down":
		m.isDown = true
	case change == "repair":
		for _, m := range w.machines {
			m.isDown, m.broken = false, false
		}
	default:
		w.version++
	}
}

func (w *world) has(m *machine) bool { return slices.Contains(slices.Collect(maps.Values(w.hosts)), m) }

// update applies the configuration, and checks on which machines on_host_removed ran.
func (w *world) update(t *rapid.T) []Outcome {
	for name, m := range w.applied {
		now := w.hosts[name]
		w.leaving[m] = !w.has(m) && (now == nil || now.id != "" && m.id != "")
	}
	outcome := w.apply(w.configuration())
	for _, m := range w.machines {
		if ran := slices.Contains(m.events, "host_removed"); ran != (w.leaving[m] && !m.isDown) {
			t.Fatalf("on_host_removed on %s: %v", m.address, ran)
		}
	}
	clear(w.leaving)
	w.applied = maps.Clone(w.hosts)
	return []Outcome{outcome}
}

// replace deletes the resource and creates it, in either order or at once.
func (w *world) replace(t *rapid.T) []Outcome {
	var created, deleted Outcome
	old, oldSpec, spec := w.record, w.spec, w.configuration()
	create := func() {
		w.record, created = w.Create(t.Context(), spec)
		w.spec, w.applied = spec, maps.Clone(w.hosts)
	}
	destroy := func() { _, deleted = w.Destroy(t.Context(), old, oldSpec) }
	switch rapid.SampledFrom([]string{"destroy first", "create first", "at once"}).Draw(t, "order") {
	case "destroy first":
		if destroy(); deleted.Failure == nil {
			create()
		}
	case "create first":
		create()
		destroy()
	default:
		var both sync.WaitGroup
		both.Go(create)
		both.Go(destroy)
		both.Wait()
	}
	w.Handover = new(Handover)
	if deleted.Failure != nil {
		// The user gives up on the old resource, having seen the error.
		for _, m := range w.machines {
			m.needsHandler = false
		}
	}
	return []Outcome{created, deleted}
}

func TestMachines_whateverHappensToThem(t *testing.T) {
	life := newLife(t)
	_ = flag.Set("rapid.checks", "200") // Each of these writes some logs.
	defer func() { _ = flag.Set("rapid.checks", "1000") }()
	rapid.Check(t, func(t *rapid.T) {
		life.record, life.spec = Record{}, Spec{}
		w := &world{life: life, hosts: map[string]*machine{}, leaving: map[*machine]bool{}}
		life.launcher.Script = w.script
		w.hosts["a"], w.hosts["b"] = w.newMachine(true), w.newMachine(false)
		w.update(t)
		for range rapid.IntRange(1, 5).Draw(t, "applies") {
			for range rapid.IntRange(0, 3).Draw(t, "changes") {
				w.change(t)
			}
			for _, m := range w.machines {
				m.events = nil
			}
			apply := w.update
			if rapid.IntRange(0, 2).Draw(t, "-replace") == 0 {
				apply = w.replace
			}
			outcomes := apply(t)
			succeeded := !slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Failure != nil })
			for _, m := range w.machines {
				m.needsHandler = m.needsHandler && !strings.Contains(fmt.Sprint(outcomes), "restart "+m.address)
				if succeeded && m.needsHandler {
					t.Fatalf("the handler on %s neither ran nor was named", m.address)
				}
				if last := len(m.events) - 1; succeeded && w.has(m) && last >= 0 && m.events[last] == "destroy" {
					t.Fatalf("%s ends torn down: %v", m.address, m.events)
				}
			}
		}
	})
}
