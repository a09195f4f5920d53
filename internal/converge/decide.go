package converge

import (
	"maps"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// Cause is a kind of Reason.
type Cause string

// The causes. The first five call for a run on all hosts.
const (
	FirstRun     Cause = "first run"
	InputChanged Cause = "changed input"
	FileChanged  Cause = "changed file"
	HostRemoved  Cause = "removed host"
	Reordered    Cause = "hosts reordered"
	HostAdded    Cause = "added host"
	HostChanged  Cause = "changed host"
	Drifted      Cause = "drifted host"
	Unfinished   Cause = "unfinished host"
	LastFailed   Cause = "the last run did not succeed"
)

// Reason is one thing that calls for a run.
type Reason struct {
	Cause Cause
	// Subject is the input, the file or the host, if there is one.
	Subject string
}

func (r Reason) concernsAll() bool {
	return slices.Contains([]Cause{FirstRun, InputChanged, FileChanged, HostRemoved, Reordered}, r.Cause)
}

// Reasons lists why the playbook must run again; none means it must not.
func Reasons(last Record, now fingerprint.Set, changedFiles []string) []Reason {
	var reasons []Reason
	add := func(cause Cause, subjects ...string) {
		for _, subject := range subjects {
			reasons = append(reasons, Reason{cause, subject})
		}
	}
	memory := last.Memory
	if memory.Version == 0 {
		if last.Status != runner.Adopted {
			add(FirstRun, "")
		}
		return reasons
	}
	add(InputChanged, now.Differing(memory.Shared, now.Shared)...)
	add(FileChanged, changedFiles...)

	known, kept := memory.hosts(), []string{}
	for _, host := range memory.Hosts {
		if _, declared := now.Hosts[host.Name]; declared {
			kept = append(kept, host.Name)
		} else {
			add(HostRemoved, host.Name)
		}
	}
	stayed := slices.DeleteFunc(slices.Clone(now.Order), func(name string) bool { return known[name].Name == "" })
	if !slices.Equal(kept, stayed) {
		add(Reordered, "")
	}
	for _, name := range now.Order {
		switch host := known[name]; {
		case !host.Known:
			add(HostAdded, name)
		case len(now.Differing(host.Inputs, now.Hosts[name])) > 0:
			add(HostChanged, name)
		case !host.Current:
			add(Unfinished, name)
		}
	}
	add(Drifted, slices.Sorted(maps.Keys(last.Drift))...)
	if last.Status == runner.Failed || last.Status == runner.Interrupted {
		add(LastFailed, "")
	}
	return reasons
}

// course is what a run is to do.
type course struct {
	reasons []Reason
	// skip holds the hosts that the run leaves as they are.
	skip map[string]bool
}

func plot(last Record, reasons []Reason, changedHostsOnly bool) course {
	c := course{reasons: reasons, skip: map[string]bool{}}
	if !changedHostsOnly || slices.ContainsFunc(reasons, Reason.concernsAll) {
		return c
	}
	for _, host := range last.Memory.Hosts {
		c.skip[host.Name] = true
	}
	for _, name := range last.Memory.Others {
		c.skip[name] = true
	}
	for _, reason := range reasons {
		delete(c.skip, reason.Subject)
	}
	return c
}

func (c course) subjects(cause Cause) []string {
	var subjects []string
	for _, reason := range c.reasons {
		if reason.Cause == cause {
			subjects = append(subjects, reason.Subject)
		}
	}
	return subjects
}

// Explain puts reasons in a line.
func Explain(reasons []Reason) string {
	var parts []string
	seen := map[Cause]bool{}
	for _, reason := range reasons {
		if !seen[reason.Cause] {
			seen[reason.Cause] = true
			subjects := report.List(course{reasons: reasons}.subjects(reason.Cause), 10)
			parts = append(parts, strings.TrimSpace(string(reason.Cause)+" "+subjects))
		}
	}
	return strings.Join(parts, "; ")
}

// after returns what to remember of inputs and hosts once a run has ended, however it did.
func (c course) after(last Memory, now fingerprint.Set, result runner.Result) Memory {
	next := Memory{Version: formatVersion, Shared: now.Shared, Departures: last.Departures}
	if len(c.skip) > 0 {
		// The skipped hosts have not seen the newest values of ignored variables.
		next.Shared = last.Shared
	}
	succeeded, known := result.Failure == nil, last.hosts()
	for _, name := range now.Order {
		host := known[name]
		if host.Name = name; !c.skip[name] {
			// After a success, a host that no play or limit selects has nothing left to do either.
			if host.Current = succeeded || result.Finished[name]; host.Current {
				host.Inputs, host.Known = now.Hosts[name], true
			}
		}
		next.Hosts = append(next.Hosts, host)
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(c.skip)), slices.Collect(maps.Keys(result.Finished))) {
		if _, declared := now.Hosts[name]; !declared && name != "localhost" {
			next.Others = append(next.Others, name)
		}
	}
	slices.Sort(next.Others)
	if !succeeded {
		next.Removed = c.removed(last, now)
	}
	return next
}

// removed lists the hosts that the playbook has not yet been told are gone.
func (c course) removed(last Memory, now fingerprint.Set) []string {
	return slices.DeleteFunc(slices.Concat(last.Removed, c.subjects(HostRemoved)), func(name string) bool {
		_, back := now.Hosts[name]
		return back
	})
}

func (m Memory) hosts() map[string]HostMemory {
	hosts := make(map[string]HostMemory, len(m.Hosts))
	for _, host := range m.Hosts {
		hosts[host.Name] = host
	}
	return hosts
}
