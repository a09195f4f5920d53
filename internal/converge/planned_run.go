package converge

import (
	"fmt"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
)

// mostNamedHosts keeps planned_run short, however many hosts there are.
const mostNamedHosts = 8

// describeRun returns planned_run. The number makes it differ from the last run's, so that the plan shows it.
func describeRun(last Record, previous, spec Spec, reasons []Reason) string {
	text := fmt.Sprintf("Run %d: %s. %s.", last.Memory.Runs+1, Describe(reasons), describeHosts(last, spec, reasons))
	var leaving []string
	for _, departure := range departures(last.Memory, reasons, previous, spec) {
		leaving = append(leaving, departure.Hosts...)
	}
	if len(leaving) > 0 {
		text += " on_host_removed runs first, on " + report.List(leaving, mostNamedHosts) + "."
	}
	return text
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
