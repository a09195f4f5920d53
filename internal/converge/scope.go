package converge

import (
	"maps"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/fingerprint"
)

// scope is what a run or a teardown is for: a configuration, and some of its hosts.
type scope struct {
	spec     Spec
	machines inventory.Machines
	// hosts are declared ones. undeclared holds those from other sources, as far as a run has shown them.
	hosts, undeclared []string
	hasUndeclared     bool
}

func (c Converger) scopeOf(spec Spec) scope {
	run := spec.Run
	hosts := run.Inventory.HostNames()
	return scope{
		spec: spec, machines: run.Inventory.Machines(c.Runner.Port(run)), hosts: hosts,
		hasUndeclared: len(hosts) == 0 || run.HasUndeclaredSources(),
	}
}

// addUndeclared adds the hosts that a run found in other sources. A run without any is for localhost.
func (s *scope) addUndeclared(record Record) {
	names := slices.Concat(record.Memory.Undeclared, slices.Collect(maps.Keys(record.Results.Hosts)))
	s.undeclared = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		_, isDeclared := s.machines.ByName[name]
		return isDeclared || job.IsLocalhost(name) || !s.hasUndeclared
	})
	if len(s.hosts)+len(s.undeclared) == 0 {
		s.undeclared = []string{"localhost"}
	}
}

func (s scope) without(names []string) scope {
	leftOut := nameSet(names)
	isLeftOut := func(name string) bool { return leftOut[name] }
	s.hosts = slices.DeleteFunc(slices.Clone(s.hosts), isLeftOut)
	s.undeclared = slices.DeleteFunc(slices.Clone(s.undeclared), isLeftOut)
	return s
}

// isAkin tells whether one may be the successor of the other. Terraform does not say, so they are known by their name,
// their playbook or their teardown.
func (s scope) isAkin(other scope) bool {
	a, b := s.spec, other.spec
	sameTeardown := a.OnDestroy != nil && b.OnDestroy != nil && a.OnDestroy.Playbook == b.OnDestroy.Playbook
	return a.Run.Label() == b.Run.Label() || a.Run.Playbook == b.Run.Playbook || sameTeardown
}

// sharedWith returns the hosts that are on the other's machines. A host that is not declared is known by its name.
func (s scope) sharedWith(other scope) []string {
	var shared []string
	theirs, undeclared := nameSet(other.hosts), nameSet(other.undeclared)
	for _, name := range s.hosts {
		onSameMachine := other.machines.HostsOn(s.machines.ByName[name])
		if slices.ContainsFunc(onSameMachine, func(host string) bool { return theirs[host] }) {
			shared = append(shared, name)
		}
	}
	for _, name := range s.undeclared {
		if undeclared[name] {
			shared = append(shared, name)
		}
	}
	return shared
}

// mayCollide tells, before either has run, whether a run and a teardown must not run at the same time.
func (s scope) mayCollide(other scope) bool {
	return s.isAkin(other) && (s.hasUndeclared && other.hasUndeclared || len(s.sharedWith(other)) > 0)
}

// configuredAlike returns the hosts of a teardown that a successor has given the same playbook and inputs.
func (c Converger) configuredAlike(own scope, successors []*turn) []string {
	if len(successors) == 0 {
		return nil
	}
	var alike []string
	ours := own.spec.Digests()
	for _, successor := range successors {
		other := successor.scope
		theirs := other.spec.Digests()
		samePlaybook := c.SameFiles(own.spec, other.spec) &&
			own.spec.Run.Playbook.Content == other.spec.Run.Playbook.Content
		if !samePlaybook || !maps.Equal(ours.Shared, theirs.Shared) {
			continue
		}
		for _, name := range own.sharedWith(other) {
			_, isDeclared := ours.Hosts[name]
			differing := slices.DeleteFunc(fingerprint.Differing(ours.Hosts[name], theirs.Hosts[name]),
				func(input string) bool {
					return slices.Contains(machineInputs, input)
				})
			if !isDeclared || other.machines.ByName[name].Is(own.machines.ByName[name]) && len(differing) == 0 {
				alike = append(alike, name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(alike)))
}
