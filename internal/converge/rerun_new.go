package converge

import (
	"maps"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/fingerprint"
)

// This file is rerun_hosts = "new". Such a playbook may lock its own door, so it must never meet a machine twice.

// noHosts is the Hosts of a reason for which no known host runs.
var noHosts = []string{}

// forNewHosts keeps the reasons that may bring a host which has never finished the playbook. It also keeps those
// that call for an update of the results, each for no host.
func forNewHosts(reasons []Reason, last Record, spec Spec) (kept []Reason) {
	known, neverSelected := last.Memory.hosts(), []string{}
	for _, host := range last.Memory.Hosts {
		if host.NeverSelected {
			neverSelected = append(neverSelected, host.Name)
		}
	}
	mayBringHosts := len(neverSelected) > 0 || spec.Run.HasUndeclaredSources()
	for _, reason := range reasons {
		var counts bool
		switch host := known[reason.Subject]; reason.Cause {
		case FirstRun, Requested, HostAdded:
			counts = true
		case HostChanged, HostUnfinished:
			if host.IsNewMachine {
				reason.Cause = NewMachine
			}
			counts = host.IsNewMachine || host.NeverSelected || slices.Contains(last.Memory.Unfinished, reason.Subject)
		case InputChanged, FileChanged, VariableChanged:
			counts = mayBringHosts || reason.Subject == "output_files"
			reason.Hosts = neverSelected
		case HostRemoved, HostRenamed:
			counts, reason.Hosts = true, noHosts
		case LastFailed:
			counts, reason.Hosts = last.SucceededAt.IsZero(), noHosts
		}
		if counts {
			kept = append(kept, reason)
		}
	}
	if removals := last.Memory.Removals; len(kept) == 0 && len(removals) > 0 {
		return []Reason{{Cause: HostRemoved, Subject: removals[0].Hosts[0], Hosts: noHosts}}
	}
	return kept
}

// needsNoPlaybook tells whether hosts only left or were renamed.
func (s selection) needsNoPlaybook() bool {
	return s.mode == NewHosts && !slices.ContainsFunc(s.reasons, func(r Reason) bool {
		return r.Cause != HostRemoved && r.Cause != HostRenamed
	})
}

// passedOver returns the memory with today's hosts and inputs, none of which a host has been given.
func (m Memory) passedOver(now fingerprint.Set) Memory {
	known := m.hosts()
	m.Shared, m.Hosts = now.Shared, nil
	for _, name := range now.Order {
		host := known[name]
		host.Name = name
		host.Inputs = now.Hosts[name]
		host.RenamedFrom = ""
		m.Hosts = append(m.Hosts, host)
	}
	return m
}

// withFollowedResults returns a record that has been through FollowHosts, with its results under the hosts' new names.
func (r Record) withFollowedResults(now fingerprint.Set) Record {
	earlier := r.Results.Hosts
	r.Results.Hosts, r.Results.HostKeys = maps.Clone(earlier), hostKeys(r.Memory.Pins)
	for _, host := range r.Memory.Hosts {
		delete(r.Results.Hosts, host.RenamedFrom)
	}
	for _, host := range r.Memory.Hosts {
		if _, isDeclared := now.Hosts[host.Name]; !isDeclared {
			delete(r.Results.Hosts, host.Name)
		} else if result, hasOne := earlier[host.RenamedFrom]; hasOne {
			r.Results.Hosts[host.Name] = result
		}
	}
	return r
}

// failedFirstRun tells whether a resource has run, and never with success.
func (r Record) failedFirstRun() bool { return r.Results.Status.Failed() && r.SucceededAt.IsZero() }

// withFinishedHosts gives a tainted resource a memory again, of the hosts that its results show to have finished.
// spec is the configuration that state holds.
func (r Record) withFinishedHosts(spec Spec) Record {
	now := spec.Digests()
	hasFinished := func(name string) bool {
		result, isListed := r.Results.Hosts[name]
		isPending := slices.ContainsFunc(r.PendingHandlers, func(n job.Notification) bool { return n.Host == name })
		succeeded := result.Status == Status(runner.OK) || result.Status == Status(runner.Changed)
		return !isPending && (succeeded || !isListed && spec.RecordFailedOnly)
	}
	memory := Memory{Version: formatVersion, Pins: r.pins()}
	for _, name := range now.Order {
		done := hasFinished(name)
		memory.Hosts = append(memory.Hosts, HostMemory{Name: name, Inputs: now.Hosts[name], Known: done, Current: done})
	}
	for _, name := range slices.Sorted(maps.Keys(r.Results.Hosts)) {
		if _, isDeclared := now.Hosts[name]; !isDeclared && !job.IsLocalhost(name) && hasFinished(name) {
			memory.Undeclared = append(memory.Undeclared, name)
		}
	}
	r.Memory = memory
	return r
}
