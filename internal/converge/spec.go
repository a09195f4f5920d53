// Package converge is a resource's life: whether its playbook must run, on which hosts, and its teardown.
// A Record goes in and a Record comes out.
package converge

import "github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"

// Spec is a resource's configuration.
type Spec struct {
	// Run holds the inputs that an action, a data source and an ephemeral resource have too.
	Run runner.Spec

	Triggers                       any
	WriteOnlyVersion               any
	Watch, IgnoreFiles, IgnoreVars []string
	RerunHosts                     RerunHosts
	DetectDrift, StableOutputs     bool
	// RecordFailedOnly is record_results = "failed".
	RecordFailedOnly         bool
	OnDestroy, OnHostRemoved *Teardown
}

// RerunHosts is the attribute rerun_hosts. Empty means AllHosts.
type RerunHosts string

// The values of RerunHosts.
const (
	AllHosts      RerunHosts = "all"
	ChangedHosts  RerunHosts = "changed"
	AffectedHosts RerunHosts = "affected"
	NewHosts      RerunHosts = "new"
)

// Teardown is a playbook for hosts that are going.
type Teardown struct {
	Playbook runner.Playbook
	// Continue makes its failure a warning.
	Continue bool
}

// Converger brings resources' hosts to their configuration.
type Converger struct {
	Runner *runner.Runner
	// Handover is shared by all resources of one apply.
	Handover *Handover
}
