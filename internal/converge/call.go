package converge

import (
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge/tfcli"
)

// Call is what the provider knows of the plan or the apply that it is asked for.
type Call struct {
	// Refreshed says that this process has read the resource. Only a first plan does, and not every one.
	Refreshed bool
	CLI       tfcli.Invocation
}

// MayBeFirstPlan is false only for the plan that Terraform repeats during an apply.
func (c Call) MayBeFirstPlan() bool {
	isRepeated := c.CLI.AppliesSavedPlan || c.CLI.Command == tfcli.Apply && !c.CLI.NoRefresh
	return c.Refreshed || !isRepeated
}

// AppliesRefresh tells whether this is the apply of the plan that a stored refresh was made for.
func (c Call) AppliesRefresh(stored Refresh) bool {
	return !c.MayBeFirstPlan() && (stored.ForSavedPlan || !c.CLI.AppliesSavedPlan)
}

// SavesStaleRefresh tells whether this plan is saved with an earlier plan's refresh, which its apply cannot tell from
// one of its own. That is harmless only while the files are as that refresh found them.
func (c Call) SavesStaleRefresh(stored Refresh) bool {
	return c.CLI.SavesPlan && c.CLI.NoRefresh && stored.ForSavedPlan
}
