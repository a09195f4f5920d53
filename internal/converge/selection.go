package converge

import (
	"maps"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/fingerprint"
)

// selection is why a run takes place, and which hosts it leaves out.
type selection struct {
	reasons []Reason
	mode    RerunHosts
	skip    map[string]bool
	// whyWider says in a sentence why it has more hosts than the reasons name.
	whyWider string
}

// selectHosts applies rerun_hosts. It starts from all hosts, and leaves out only those that are known to be configured.
func selectHosts(last Record, reasons []Reason, mode RerunHosts) selection {
	s := selection{reasons: reasons, mode: mode, skip: map[string]bool{}}
	needsAll := func(r Reason) bool { return r.Hosts == nil || r.Cause == FileChanged && mode == ChangedHosts }
	mayNarrow := mode == NewHosts || (mode == ChangedHosts || mode == AffectedHosts) && !last.lacksGiven()
	if !mayNarrow || len(reasons) == 0 || slices.ContainsFunc(reasons, needsAll) {
		return s
	}
	for _, host := range last.Memory.Hosts {
		s.skip[host.Name] = true
	}
	for _, name := range last.Memory.Undeclared {
		s.skip[name] = true
	}
	for _, reason := range reasons {
		for _, name := range reason.Hosts {
			delete(s.skip, name)
		}
	}
	if mode == AffectedHosts {
		s.widen(last.Memory)
	}
	return s
}

// partial tells whether the run leaves out some hosts.
func (s selection) partial() bool { return len(s.skip) > 0 }

func (s selection) skipped() []string { return slices.Sorted(maps.Keys(s.skip)) }

// runSpec returns the run of the main playbook.
func (s selection) runSpec(last Record, spec Spec, now fingerprint.Set) runner.Spec {
	run := spec.Run
	run.Purpose, run.Reason = job.Apply, Describe(s.reasons)
	run.TerraformRun = runner.TerraformRun{
		Event: runner.EventUpdate, AddedHosts: subjects(s.reasons, HostAdded),
		ChangedHosts: changedHosts(last.Memory, s.reasons), RemovedHosts: s.removed(last.Memory, now),
	}
	if last.SucceededAt.IsZero() {
		run.TerraformRun.Event = runner.EventCreate
	}
	if len(subjects(s.reasons, FirstRun)) > 0 {
		run.TerraformRun.AddedHosts = now.Order
	}
	if s.partial() {
		run.SkipHosts = s.skipped()
	}
	if s.partial() && s.mode != AffectedHosts {
		hosts := slices.Concat(now.Order, last.Memory.Undeclared, last.Memory.Unfinished, []string{"localhost"})
		run.LimitedTo = slices.DeleteFunc(hosts, func(name string) bool { return s.skip[name] })
	}
	return run
}

// changedHosts returns terraform_run.changed_hosts, in which a new name is a change.
func changedHosts(memory Memory, reasons []Reason) []string {
	changed := append(subjects(reasons, HostChanged), subjects(reasons, NewMachine)...)
	for _, host := range memory.Hosts {
		if host.RenamedFrom != "" && !slices.Contains(changed, host.Name) {
			changed = append(changed, host.Name)
		}
	}
	return changed
}

// remember returns what to keep of inputs and hosts once a run has ended, however it did.
func (s selection) remember(last Memory, now fingerprint.Set, result runner.Result) Memory {
	next := Memory{
		Version: formatVersion, Runs: last.Runs, Shared: now.Shared, Removals: last.Removals, Pins: job.Pins{},
		Given: packGiven(result.Given), HadWriteOnly: last.HadWriteOnly,
	}
	next.Ties, next.KnowsTies = s.tiesAfter(last, result)
	if s.partial() && s.mode != NewHosts {
		// The skipped hosts have not seen the newest values of ignored variables.
		next.Shared = last.Shared
	}
	succeeded, known := result.Failure == nil, last.hosts()
	for _, name := range now.Order {
		host := known[name]
		host.Name = name
		if !s.skip[name] {
			// After a success, a host that no play or limit selects has nothing left to do either.
			host.Current = result.Finished[name] || succeeded && !result.Unfinished[name]
		}
		if host.Current && !s.skip[name] {
			hadOneEarlier := host.Known && !host.NeverSelected && !host.IsNewMachine
			hadATask := hadOneEarlier || result.Hosts[name].Status != runner.NotRun
			host = HostMemory{Name: name, Inputs: now.Hosts[name], Known: true, Current: true, NeverSelected: !hadATask}
		}
		if s.skip[name] && s.mode == NewHosts {
			host.Inputs, host.RenamedFrom = now.Hosts[name], ""
		}
		next.Hosts = append(next.Hosts, host)
		if pins, ok := result.Pins[name]; ok {
			next.Pins[name] = pins
		}
	}
	undeclared := func(hosts ...map[string]bool) []string {
		var names []string
		for _, set := range hosts {
			for name := range set {
				if _, declared := now.Hosts[name]; !declared {
					names = append(names, name)
				}
			}
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	next.Undeclared = slices.DeleteFunc(undeclared(s.skip, result.Finished), job.IsLocalhost)
	next.Unfinished = undeclared(result.Unfinished)
	if !succeeded {
		next.Removed = s.removed(last, now)
	}
	return next
}

// removed lists the hosts that the playbook has not yet been told are gone.
func (s selection) removed(last Memory, now fingerprint.Set) []string {
	return slices.DeleteFunc(slices.Concat(last.Removed, subjects(s.reasons, HostRemoved)), func(name string) bool {
		_, back := now.Hosts[name]
		return back
	})
}

// results returns a run's results, with those of the hosts that it left out.
func (s selection) results(last Record, spec Spec, now fingerprint.Set, result runner.Result) Results {
	results := ResultsOf(result)
	for name := range s.skip {
		if earlier, ok := last.Results.Hosts[name]; ok {
			results.Hosts[name] = earlier
		} else {
			delete(results.Hosts, name)
		}
	}
	if spec.RecordFailedOnly {
		results.Hosts = FailedOnly(results)
	}
	maps.DeleteFunc(results.HostKeys, func(name, _ string) bool {
		_, declared := now.Hosts[name]
		return !declared
	})
	return results
}

// FailedOnly returns the results of the hosts that did not succeed. After a success, one that did not run had no need
// to.
func FailedOnly(results Results) map[string]HostResult {
	hosts := maps.Clone(results.Hosts)
	maps.DeleteFunc(hosts, func(_ string, host HostResult) bool {
		return !host.Status.Failed() && (host.Status != Status(runner.NotRun) || !results.Status.Failed())
	})
	return hosts
}
