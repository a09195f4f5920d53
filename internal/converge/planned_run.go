package converge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// mostNamedHosts keeps planned_run short, however many hosts there are.
const mostNamedHosts = 8

// describeRun returns planned_run. The number makes it differ from the last run's, so that the plan shows it.
func describeRun(last Record, spec Spec, reasons []Reason) string {
	text := fmt.Sprintf("Run %d: %s. %s", last.Memory.Runs+1, Describe(reasons), describeHosts(last, spec, reasons))
	return strings.TrimSpace(text + " " + describeRemovals(last, spec))
}

func describeRemovals(last Record, spec Spec) string {
	declared := nameSet(spec.Run.Inventory.HostNames())
	var leaving []string
	for _, removal := range last.Memory.Removals {
		for _, name := range removal.Hosts {
			if declared[name] {
				name = "the old machine of " + name
			}
			leaving = append(leaving, name)
		}
	}
	if leaving == nil {
		return ""
	}
	return "on_host_removed runs first, on " + report.List(leaving, mostNamedHosts) + "."
}

// describeHosts says which hosts a run is on, and why if those are more than its reasons name.
func describeHosts(last Record, spec Spec, reasons []Reason) string {
	selected := selectHosts(last, reasons, spec.RerunHosts)
	if selected.needsNoPlaybook() {
		return "The playbook runs on no host."
	}
	return strings.TrimSpace(describeSelection(last, spec.Run, selected) + " " + selected.whyWider)
}

func describeSelection(last Record, run runner.Spec, selected selection) string {
	known := run.Inventory.HostNames()
	hasOtherSources := run.HasUndeclaredSources()
	if selected.partial() {
		known = slices.Concat(known, last.Memory.Undeclared, last.Memory.Unfinished)
	}
	hosts := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return selected.skip[name] })
	within := ""
	if run.Limit != nil {
		within = ", as far as limit (" + strings.Join(run.Limit, ", ") + ") selects them"
		if inLimit, isPlain := run.Inventory.Select(job.LimitTerms(run.Limit)); isPlain && !hasOtherSources {
			hosts = slices.DeleteFunc(hosts, func(name string) bool { return !inLimit[name] })
			within = ""
		}
	}
	list := report.List(hosts, mostNamedHosts)
	switch isWhole := !selected.partial() && len(hosts) == len(known); {
	case isWhole && within != "":
		return "On the hosts that limit selects (" + strings.Join(run.Limit, ", ") + ")."
	case isWhole && len(hosts) == 0:
		return "On all hosts."
	case isWhole && hasOtherSources:
		return "On all hosts, among them " + list + "."
	case isWhole && len(hosts) == 1:
		return "On " + list + "."
	case isWhole:
		return fmt.Sprintf("On all %d hosts: %s.", len(hosts), list)
	case len(hosts) == 0:
		return "On none of " + report.Count(len(known), "host") + "."
	}
	return fmt.Sprintf("On %d of %s%s: %s.", len(hosts), report.Count(len(known), "host"), within, list)
}
