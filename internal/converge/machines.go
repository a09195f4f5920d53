package converge

import (
	"context"
	"maps"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// hostChanges says what has become of the hosts of an earlier inventory. It is the table in the guide to hosts.
type hostChanges struct {
	before, after inventory.Machines
	// otherKey holds the earlier names of hosts whose address turned out to be another machine's.
	otherKey map[string]bool
}

// compareHosts gives both inventories today's default port, since that is where a teardown would go.
func (c Converger) compareHosts(earlier inventory.Inventory, spec Spec, otherKey map[string]bool) hostChanges {
	port := c.Runner.Port(spec.Run)
	return hostChanges{earlier.Machines(port), spec.Run.Inventory.Machines(port), otherKey}
}

// nameNow returns the name under which an earlier host is still on its machine, or "". That is another name only if
// the machine had just one, and has just one.
func (h hostChanges) nameNow(name string) string {
	machine := h.before.ByName[name]
	if now, isDeclared := h.after.ByName[name]; isDeclared && now.Is(machine) {
		return name
	}
	heirs := h.after.HostsOn(machine)
	if len(heirs) != 1 || len(h.before.HostsOn(h.after.ByName[heirs[0]])) != 1 || h.otherKey[name] {
		return ""
	}
	return heirs[0]
}

// leaves tells whether on_host_removed is for an earlier host.
func (h hostChanges) leaves(name string) bool {
	old := h.before.ByName[name]
	now, isDeclared := h.after.ByName[name]
	switch {
	case h.nameNow(name) != "":
		return false
	case !isDeclared:
		return true
	}
	// A new address alone may be the same machine's, and a new instance ID alone leaves nothing to connect to.
	isOtherInstance := old.InstanceID != "" && now.InstanceID != ""
	return isOtherInstance && old.Endpoint != now.Endpoint && len(h.after.HostsOn(old)) == 0
}

// lostItsAddress tells whether another instance has taken the address of an earlier host.
func (h hostChanges) lostItsAddress(name string) bool {
	old := h.before.ByName[name]
	return slices.ContainsFunc(h.after.HostsAt(old.Endpoint), func(other string) bool {
		now := h.after.ByName[other]
		wasThere := slices.ContainsFunc(h.before.HostsAt(old.Endpoint), func(earlier string) bool {
			return h.before.ByName[earlier] == now
		})
		return !now.Is(old) && !wasThere
	})
}

// FollowHosts returns the record as it applies to the hosts of a new configuration: what belongs to a machine has gone
// with it, and the hosts that leave await on_host_removed. previous is the configuration that state holds.
func (c Converger) FollowHosts(last Record, previous, spec Spec) Record {
	return c.followHosts(last, previous, spec, nil)
}

func (c Converger) followHosts(last Record, previous, spec Spec, otherKey map[string]bool) Record {
	if spec.RerunHosts == NewHosts && last.Phase() == Tainted && last.failedFirstRun() {
		last = last.withFinishedHosts(previous)
	}
	if last.Phase() != Tracked {
		return last
	}
	changes := c.compareHosts(previous.Run.Inventory, spec, otherKey)
	next := last
	next.Memory.Hosts = changes.followMemory(last.Memory.Hosts)
	next.Memory.Pins = changes.followPins(last.Memory.Pins)
	next.PendingHandlers, next.DroppedHandlers = changes.followHandlers(last.PendingHandlers)
	next.Memory.Given, next.Results.Outputs = changes.followOutputs(last)
	next.Memory.Removals = nil
	all := Removal{
		Hosts: previous.Run.Inventory.HostNames(), Inventory: previous.Run.Inventory,
		InventoryTexts: previous.Run.InventoryTexts, Pins: last.Memory.Pins,
	}
	for _, removal := range append(slices.Clone(last.Memory.Removals), all) {
		since := c.compareHosts(removal.Inventory, spec, otherKey)
		removal.Hosts = slices.DeleteFunc(slices.Clone(removal.Hosts), func(name string) bool {
			return !since.leaves(name)
		})
		if len(removal.Hosts) > 0 && spec.OnHostRemoved != nil {
			next.Memory.Removals = append(next.Memory.Removals, removal)
		}
		// A machine that is back before its teardown was done has its pins again.
		for name, pins := range since.followPins(removal.Pins) {
			if next.Memory.Pins[name] == nil {
				next.Memory.Pins[name] = pins
			}
		}
	}
	return next
}

func (h hostChanges) followMemory(hosts []HostMemory) []HostMemory {
	newNames, isNewName := map[string]string{}, map[string]bool{}
	for name := range h.before.ByName {
		if now := h.nameNow(name); now != "" && now != name {
			newNames[name], isNewName[now] = now, true
		}
	}
	var followed []HostMemory
	for _, host := range hosts {
		if newName, isRenamed := newNames[host.Name]; isRenamed {
			host.Name, host.RenamedFrom = newName, host.Name
		} else if isNewName[host.Name] {
			continue
		} else if _, wasDeclared := h.before.ByName[host.Name]; wasDeclared && h.nameNow(host.Name) == "" {
			host.IsNewMachine = true
		}
		followed = append(followed, host)
	}
	return followed
}

// followPins keeps the pins of the machines that have the same address and instance ID.
func (h hostChanges) followPins(pins job.Pins) job.Pins {
	followed := job.Pins{}
	for name, machine := range h.before.ByName {
		if now := h.nameNow(name); now != "" && h.after.ByName[now] == machine && pins[name] != nil {
			followed[now] = pins[name]
		}
	}
	return followed
}

func (h hostChanges) followHandlers(pending []job.Notification) (followed, dropped []job.Notification) {
	for _, n := range pending {
		if _, wasDeclared := h.before.ByName[n.Host]; !wasDeclared {
			followed = append(followed, n)
		} else if now := h.nameNow(n.Host); now == "" {
			dropped = append(dropped, n)
		} else {
			n.Host = now
			followed = append(followed, n)
		}
	}
	return followed, dropped
}

const logInPlaybook = `[{name: Check host keys, hosts: all, gather_facts: false, become: false,
  tasks: [{raw: exit 0}]}]`

// findOtherKeys logs in to the renamed hosts that only their addresses identify. It returns the earlier names of
// those that have another host key, and so are new machines.
func (c Converger) findOtherKeys(
	ctx context.Context, last Record, previous, spec Spec,
) (map[string]bool, []report.Warning) {
	changes := c.compareHosts(previous.Run.Inventory, spec, nil)
	earlierNames := map[string]string{}
	pins := changes.followPins(last.Memory.Pins)
	for name, machine := range changes.before.ByName {
		if now := changes.nameNow(name); now != name && machine.InstanceID == "" && pins.Keys(now) != "" {
			earlierNames[now] = name
		}
	}
	if len(earlierNames) == 0 {
		return nil, nil
	}
	run := spec.Run
	run.Purpose = job.CheckKeys
	run.Name = run.Label() + ".keys"
	run.TerraformRun.Event = runner.EventCheck
	run.Playbook.Content, run.Limit = logInPlaybook, nil
	run.Earlier = c.earlier(last, previous, spec)
	run.Earlier.Pins = pins
	run.OnlyHosts = slices.Sorted(maps.Keys(earlierNames))
	run.Progress = func(string) {}

	otherKey := map[string]bool{}
	var warnings []report.Warning
	// A host that cannot be reached keeps its pin, which the playbook then checks.
	for _, name := range slices.Sorted(maps.Keys(c.Runner.Run(ctx, run).OtherKey)) {
		otherKey[earlierNames[name]] = true
		warnings = append(warnings, report.Warning{
			Summary: "A host is a new machine",
			Detail: name + " has the address that " + earlierNames[name] + " had, and another host key. So this is " +
				"no rename, and the new key is pinned. Set instance_id to have the plan show that.",
		})
	}
	return otherKey, warnings
}
