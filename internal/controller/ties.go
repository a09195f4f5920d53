package controller

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/ties"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

// sendTies reports what ties the hosts together, in the files that were read and in the inventory from Terraform.
func (a *attempt) sendTies(found []ties.Found) {
	for _, text := range append([]string{string(a.job.Inventory.Declared)}, a.job.Inventory.Texts...) {
		found = append(found, ties.InVariables("the inventory", text)...)
	}
	readsGroups := slices.ContainsFunc(found, func(tie ties.Found) bool { return tie.Reach == job.OnInventoryChange })
	var binding []job.Tie
	var picks []string
	for _, tie := range found {
		tie.File = a.shown(tie.File)
		if tie.PicksAHost && a.job.Sliced {
			picks = append(picks, fmt.Sprintf("  picking a host out of %s (%s:%d): each slice would pick its own\n",
				tie.Name, tie.File, tie.Line))
		}
		bindsNone := tie.Hosts != nil && len(tie.Hosts) == 0
		if !bindsNone && (tie.Name != ties.GroupBy || readsGroups) {
			binding = append(binding, tie.Tie)
		}
	}
	a.send(event.TiesFound{Ties: ties.Merged(binding)})
	if picks = slices.Compact(picks); len(picks) > 0 {
		a.send(event.Aborted{Message: "slices would change what this playbook does:\n" +
			strings.Join(picks[:min(len(picks), 10)], "") + "Pick the host out of groups instead, or remove slices."})
	}
}

// shown returns what a user knows a file as.
func (a *attempt) shown(path string) string {
	if name, isGenerated := a.names[path]; isGenerated {
		return name
	}
	if name, isInWorkspace := strings.CutPrefix(path, a.programs.Workspace.Path("vars")+"/"); isInWorkspace {
		return strings.TrimSuffix(name, ".json")
	}
	if !strings.HasPrefix(path, "/") {
		return path
	}
	return a.programs.Places.Shown(path)
}
