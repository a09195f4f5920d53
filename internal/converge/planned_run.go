package converge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
)

// mostNamedHosts keeps planned_run short, however many hosts there are.
const mostNamedHosts = 8

// describeRun returns planned_run. The number makes it differ from the last run's, so that the plan shows it.
func describeRun(last Record, spec Spec, reasons []Reason) string {
	text := fmt.Sprintf("Run %d: %s. %s.", last.Memory.Runs+1, Describe(reasons), describeHosts(last, spec, reasons))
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

func describeHosts(last Record, spec Spec, reasons []Reason) string {
	declared, selected := spec.Run.Inventory.HostNames(), selectHosts(last, reasons, spec.RerunHosts)
	if !selected.partial() {
		if len(declared) == 0 {
			return "On all hosts"
		}
		return fmt.Sprintf("On all hosts, of which %d declared: %s", len(declared), report.List(declared, mostNamedHosts))
	}
	known := slices.Concat(declared, last.Memory.Others, last.Memory.Due)
	due := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return selected.skip[name] })
	if len(due) == 0 {
		return "On none of " + report.Count(len(known), "host")
	}
	return fmt.Sprintf("On %d of %s: %s", len(due), report.Count(len(known), "host"), report.List(due, mostNamedHosts))
}
