package converge

import (
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/fingerprint"
)

// Unknown says which inputs are known only after apply. A Spec has zero values in their place.
type Unknown struct {
	// Shared is set for an input that reruns, other than the inventory.
	Shared bool
	// HostSet is set for the set or order of the hosts, a group, or inventory text.
	HostSet bool
	// Hosts holds the declared hosts with an unknown field or variable that reruns.
	// Machines holds those whose address, port, instance_id or host_key is unknown.
	Hosts, Machines map[string]bool
	// Selection is set for rerun_hosts and on_host_removed, and Trust for what in the ssh block bears on pins.
	Selection, Trust bool
	// Anything is set for any value at all.
	Anything bool
}

// Situation is all that a plan is decided from.
//
// Terraform asks for a plan again at apply. That one may turn unknown results into known ones, but never the reverse,
// and files may have been edited in between. So planned_run is known only for reasons that the second plan sees too:
// state, configuration, and what the refresh stored.
type Situation struct {
	// Last has been through FollowHosts.
	Last Record
	// Previous is the configuration that state holds. SameFiles says that Spec names the same files.
	Previous, Spec Spec
	SameFiles      bool
	Unknown        Unknown
	// Refresh is what the last refresh stored, less what Spec ignores. It may be that of an earlier plan.
	Refresh Refresh
	Call    Call
	// ChangedNow compares the files that Spec names with those of the last run.
	ChangedNow func() []track.Change
	// WrittenByApply tells whether a file has changed since Terraform started.
	WrittenByApply func(track.Change) bool
}

// Plan is what is to happen to a resource.
type Plan struct {
	// Runs says that the playbook runs, or may, so that the results are unknown.
	Runs    bool
	Reasons []Reason
	// PlannedRun is empty if it is unknown: the reasons then need unknown values, or the files as they are at apply.
	PlannedRun string
	// Hosts says which hosts the run is on if the unknown values turn out to have changed. It is empty if the
	// set of hosts is unknown.
	Hosts string
	// KeepsOutputs and KeepsHostOutputs say which outputs stay known although the playbook runs.
	KeepsOutputs, KeepsHostOutputs bool
	// KeepsHostKey says for each declared host whether its key, or its lack of one, stays known.
	// Nil makes host_keys unknown as a whole.
	KeepsHostKey map[string]bool
}

// Decide makes the plan.
func Decide(s Situation) Plan {
	now := s.Spec.Digests()
	if phase := s.Last.Phase(); phase == New || phase == Tainted {
		plan := Plan{Runs: true, Reasons: s.Spec.Reasons(s.Last, now, Findings{})}
		if !s.Unknown.HostSet {
			plan.PlannedRun = describeRun(s.Last, s.Spec, plan.Reasons)
		}
		return plan
	}

	found, fromState := s.findings(now)
	plan := Plan{Reasons: s.Spec.Reasons(s.Last, now, found)}
	undecided := s.Last.Phase() == Tracked && s.hasUnknownInput()
	plan.Runs = len(plan.Reasons) > 0 || undecided
	if !plan.Runs {
		return plan
	}
	hostsComeOrGo := hasCause(plan.Reasons, HostAdded, HostRemoved, HostRenamed)
	// A machine that is not known yet may turn out to be one that another host has left.
	mayBeRename := len(s.Unknown.Machines) > 0 &&
		hasCause(plan.Reasons, HostRemoved, HostRenamed, HostChanged, NewMachine)
	repeatable := fromState && !undecided && !s.Unknown.HostSet && !mayBeRename
	if repeatable && !s.Unknown.Selection {
		plan.PlannedRun = describeRun(s.Last, s.Spec, plan.Reasons)
	}

	if s.Unknown.HostSet {
		return plan // Any machine may turn out to be another.
	}
	plan.Hosts = strings.TrimSpace(describeHosts(s.Last, s.Spec, s.withUnknown(plan.Reasons)) + " " +
		describeRemovals(s.Last, s.Spec))

	replaced := s.replacedMachines(now)
	plan.KeepsOutputs = s.keepsOutputs(plan.Reasons, replaced)
	plan.KeepsHostOutputs = plan.KeepsOutputs && !hostsComeOrGo && len(replaced) == 0

	// The plan at apply may find no reason to run, and then gives the stored host_keys. A map with more keys, even
	// unknown ones, would contradict that.
	kept := s.keptHostKeys(replaced)
	isSureToRun := repeatable || hostsComeOrGo
	if isSureToRun || !s.addsHostKey(kept) {
		plan.KeepsHostKey = kept
	}
	return plan
}

// withUnknown adds a reason for each unknown value that may turn out to have changed.
func (s Situation) withUnknown(reasons []Reason) []Reason {
	reasons = slices.Clone(reasons)
	if s.Unknown.Shared && s.Spec.RerunHosts != NewHosts || s.Unknown.Selection {
		reasons = append(reasons, Reason{Cause: InputChanged})
	}
	for name := range s.Unknown.Hosts {
		reasons = append(reasons, Reason{Cause: HostChanged, Subject: name, Hosts: []string{name}})
	}
	return reasons
}

// findings returns what has changed outside the configuration. fromState says that a second plan finds the same.
// It never finds nothing unless this process has looked at the files.
func (s Situation) findings(now fingerprint.Set) (found Findings, fromState bool) {
	found = s.Refresh.Findings
	if s.Last.Phase() != Tracked {
		return found, true
	}
	if !s.SameFiles {
		found.Files = s.ChangedNow() // The refresh looked at other paths.
		return found, false
	}
	if s.Spec.Run.Playbook.Content != s.Previous.Run.Playbook.Content {
		found.Files = append(slices.Clone(found.Files), track.Change{Path: "playbook_content"})
	}
	if s.Call.Refreshed || len(s.Spec.Reasons(s.Last, now, found)) > 0 {
		return found, true
	}
	found.Files = slices.DeleteFunc(slices.Clone(s.ChangedNow()), s.cameAfterThePlan)
	return found, false
}

// cameAfterThePlan tells whether this call repeats a plan that a change was too late for. That plan showed the results
// as known, so the change has to wait for the next one.
func (s Situation) cameAfterThePlan(change track.Change) bool {
	return s.Call.AppliesRefresh(s.Refresh) && (s.Call.CLI.AppliesSavedPlan || s.WrittenByApply(change))
}

// hasUnknownInput tells whether the reasons depend on an unknown value. A host that is added runs whatever its values
// are.
func (s Situation) hasUnknownInput() bool {
	mayHaveChanged := func(host HostMemory) bool { return host.Known && s.Unknown.Hosts[host.Name] }
	return s.Unknown.Shared || s.Unknown.HostSet || slices.ContainsFunc(s.Last.Memory.Hosts, mayHaveChanged)
}

// machineInputs are the digests of a host that say which machine it is.
var machineInputs = []string{
	"address", "port", "instance_id", "vars:ansible_host", "vars:ansible_port", "vars:ansible_ssh_host",
	"vars:ansible_ssh_port",
}

// isOtherMachine tells whether a host's name stands for another machine or address than when it last finished a run.
func (h HostMemory) isOtherMachine(now fingerprint.Set) bool {
	differs := func(input string) bool { return now.Hosts[h.Name][input] != h.Inputs[input] }
	return h.RenamedFrom != "" || slices.ContainsFunc(machineInputs, differs)
}

// replacedMachines returns the declared hosts that may be other machines than when they last finished a run.
func (s Situation) replacedMachines(now fingerprint.Set) map[string]bool {
	replaced, known := map[string]bool{}, s.Last.Memory.hosts()
	for name := range now.Hosts {
		if host := known[name]; !host.Known || s.Unknown.Machines[name] || host.isOtherMachine(now) {
			replaced[name] = true
		}
	}
	return replaced
}

func (s Situation) keptHostKeys(replaced map[string]bool) map[string]bool {
	before, after := s.Previous.Run.SSH, s.Spec.Run.SSH
	sameChecks := before.KnownHosts == after.KnownHosts && before.Checking == after.Checking
	sameTrust := !s.Unknown.Trust && sameChecks && before.Port == after.Port
	givenKeys := map[string]string{}
	for _, host := range s.Previous.Run.Inventory.Hosts {
		givenKeys[host.Name] = host.HostKey
	}
	kept, known := map[string]bool{}, s.Last.Memory.hosts()
	for _, host := range s.Spec.Run.Inventory.Hosts {
		// A host that has finished without a pin is not likely to get one.
		isSettled := s.Last.Results.HostKeys[host.Name] != "" || known[host.Name].Current
		kept[host.Name] = sameTrust && isSettled && !replaced[host.Name] && host.HostKey == givenKeys[host.Name]
	}
	return kept
}

func (s Situation) addsHostKey(kept map[string]bool) bool {
	for host, isKept := range kept {
		if !isKept && s.Last.Results.HostKeys[host] == "" {
			return true
		}
	}
	return false
}
