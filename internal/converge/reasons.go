package converge

import (
	"maps"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/fingerprint"
)

// Cause is a kind of Reason, in the words of planned_run and the log.
type Cause string

// The causes.
const (
	FirstRun        Cause = "first run"
	Requested       Cause = "TF_ANSIBLE_RERUN names it"
	InputChanged    Cause = "changed input"
	FileChanged     Cause = "changed file"
	VariableChanged Cause = "changed environment variable"
	HostRemoved     Cause = "removed host"
	HostRenamed     Cause = "renamed host"
	Reordered       Cause = "the order of the hosts changed"
	HostAdded       Cause = "added host"
	HostChanged     Cause = "changed host"
	NewMachine      Cause = "new machine of"
	Drifted         Cause = "drifted host"
	NotChecked      Cause = "no check for drift on"
	HostUnfinished  Cause = "unfinished host"
	LastFailed      Cause = "the last run did not succeed"
)

// Reason is one thing that calls for a run.
type Reason struct {
	Cause Cause
	// Subject is the input, the file or the host, if there is one.
	Subject string
	// Hosts are those that need the run. Nil means all.
	Hosts []string
	// Why says why a file counts as changed, if that is not plain.
	Why string
	// Tie names what in a changed file ties hosts together.
	Tie string
}

// Findings is what is known beyond state and configuration.
type Findings struct {
	Files []track.Change
	// Requested says that TF_ANSIBLE_RERUN names the run.
	Requested bool
}

// Reasons lists why the playbook must run again; none means it must not. now holds the spec's digests.
func (s Spec) Reasons(last Record, now fingerprint.Set, found Findings) []Reason {
	reasons := changesSince(last, now, found)
	if s.RerunHosts == NewHosts {
		return forNewHosts(reasons, last, s)
	}
	return reasons
}

// changesSince lists all that differs from the last run, and what that run left undone.
func changesSince(last Record, now fingerprint.Set, found Findings) []Reason {
	var reasons []Reason
	if found.Requested {
		reasons = append(reasons, Reason{Cause: Requested})
	}
	switch last.Phase() {
	case New, Tainted:
		return []Reason{{Cause: FirstRun}}
	case Adopted:
		return reasons
	}
	forAll := func(cause Cause, subject string) { reasons = append(reasons, Reason{Cause: cause, Subject: subject}) }
	forHost := func(cause Cause, name string) {
		reasons = append(reasons, Reason{Cause: cause, Subject: name, Hosts: []string{name}})
	}

	memory := last.Memory
	for _, input := range now.Differing(memory.Shared, now.Shared) {
		forAll(InputChanged, input)
	}
	for _, change := range found.Files {
		if change.Variable != "" {
			forAll(VariableChanged, change.Variable)
		} else {
			reasons = append(reasons, Reason{FileChanged, change.Path, change.Hosts, change.Why, change.Tie})
		}
	}
	known, kept := memory.hosts(), []string{}
	for _, host := range memory.Hosts {
		if _, declared := now.Hosts[host.Name]; declared {
			kept = append(kept, host.Name)
			if host.RenamedFrom != "" {
				forAll(HostRenamed, host.RenamedFrom+" to "+host.Name)
			}
		} else {
			forAll(HostRemoved, host.Name)
		}
	}
	stayed := slices.DeleteFunc(slices.Clone(now.Order), func(name string) bool { return known[name].Name == "" })
	if !slices.Equal(kept, stayed) {
		forAll(Reordered, "")
	}
	for _, name := range now.Order {
		switch host := known[name]; {
		case !host.Known:
			forHost(HostAdded, name)
		case len(now.Differing(host.Inputs, now.Hosts[name])) > 0:
			forHost(HostChanged, name)
		case !host.Current:
			forHost(HostUnfinished, name)
		}
	}
	for _, name := range memory.Unfinished {
		forHost(HostUnfinished, name)
	}
	for _, name := range slices.Sorted(maps.Keys(last.Drift)) {
		isNoCheck := func(task string) bool { return strings.HasPrefix(task, notChecked) }
		if slices.ContainsFunc(last.Drift[name], isNoCheck) {
			forHost(NotChecked, name)
		} else {
			forHost(Drifted, name)
		}
	}
	if last.Results.Status.Failed() {
		// The hosts that it left unfinished are named above. If there are none, nothing says which hosts are sound.
		failed := Reason{Cause: LastFailed}
		isUnfinished := func(host HostMemory) bool { return !host.Current }
		if len(memory.Unfinished) > 0 || slices.ContainsFunc(memory.Hosts, isUnfinished) {
			failed.Hosts = []string{}
		}
		reasons = append(reasons, failed)
	}
	if len(reasons) == 0 && len(memory.Removals) > 0 {
		forAll(HostRemoved, memory.Removals[0].Hosts[0])
	}
	return reasons
}

// ChangedFilesIn returns the attribute changed_files.
func ChangedFilesIn(reasons []Reason) []string { return subjects(reasons, FileChanged) }

func hasCause(reasons []Reason, causes ...Cause) bool {
	return slices.ContainsFunc(reasons, func(r Reason) bool { return slices.Contains(causes, r.Cause) })
}

func subjects(reasons []Reason, cause Cause) []string {
	var found []string
	for _, reason := range reasons {
		if reason.Cause == cause {
			found = append(found, reason.Subject)
		}
	}
	return found
}

// Describe puts reasons in a line, however many there are.
func Describe(reasons []Reason) string {
	var parts []string
	seen := map[Cause]bool{}
	for _, reason := range reasons {
		if seen[reason.Cause] {
			continue
		}
		seen[reason.Cause] = true
		names := subjects(reasons, reason.Cause)
		for i, name := range names {
			// Terraform hides the names in secret_vars along with the values.
			if reason.Cause == InputChanged && strings.HasPrefix(name, "secret_vars:") {
				names[i] = "secret_vars"
			}
		}
		parts = append(parts, strings.TrimSpace(string(reason.Cause)+" "+report.List(slices.Compact(names), 6)))
	}
	return strings.Join(parts, "; ")
}
