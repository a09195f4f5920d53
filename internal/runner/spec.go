// Package runner does one run of a playbook, from a Spec to a Result: its attempts, its log, and the verdict on each.
// Every resource and action goes through it. It talks to a controller, and never touches the machine where Ansible is.
package runner

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/launch"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// Runner holds what the provider's configuration says about every run.
type Runner struct {
	// Launcher starts the controllers of a run for which there is no controller block. Controller is the provider's.
	Launcher   launch.Launcher
	Controller *launch.Block
	// Root is Terraform's directory, and DataDir ours in Terraform's data directory. CacheDir is the local
	// launcher's. All are absolute.
	Root, DataDir, CacheDir string
	LogDir                  string
	StockTransport          bool
	// Progress takes progress lines, unless a Spec has its own. It may be nil.
	Progress func(line string)
	// SummaryFile takes a section of Markdown for each run. It may be empty.
	SummaryFile string
	// Stop ends every run when it ends.
	Stop context.Context

	SSH            SSH
	Environment    job.Env
	SecretVars     inventory.Vars
	VaultPasswords map[string]string
}

// Playbook is a path or the YAML itself. With both, the YAML runs in the place of the file.
type Playbook struct{ Path, Content string }

// Spec is one run. Its paths are as the user wrote them, and it holds secrets.
type Spec struct {
	Compat     Compat
	Purpose    job.Purpose
	Name       string
	Playbook   Playbook
	WorkingDir string

	Inventory              inventory.Inventory
	InventoryTexts         []string
	InventoryFiles         []string
	UseConfiguredInventory bool
	Limit                  []string

	ExtraVars, SecretVars, WriteOnlyVars inventory.Vars
	VarFiles                             []string
	RequirementsFile                     string
	VaultPasswords                       map[string]string
	VaultPasswordFile                    string

	Options       job.Options
	Environment   job.Env
	SSH           SSH
	AllowNoHosts  bool
	OnUnreachable job.OnUnreachable
	Slices        int
	Retries       int
	RetryDelay    time.Duration
	Timeout       time.Duration

	// Controller is the run's own block. Such a controller is also sent what Watch names.
	Controller *launch.Block
	Watch      []string

	OutputFiles map[string]job.HostFile

	TerraformRun TerraformRun
	// SkipHosts are left out of the run. With OnlyHosts, all others are. A play on localhost always runs.
	SkipHosts, OnlyHosts []string
	// LimitedTo is what playbooks read as ansible_limit, unless there is a Limit.
	LimitedTo []string
	// ReplacedHosts are gone: other machines have their addresses.
	ReplacedHosts []string
	Earlier       Earlier
	// Reason tells the log why the run takes place.
	Reason   string
	Progress func(line string)
}

// Earlier is what a run takes over from those before it.
type Earlier struct {
	Pins            job.Pins
	PendingHandlers []job.Notification
	// NewMachines lists the hosts whose cached facts are another machine's.
	NewMachines []string
	// InventoryDir is where earlier runs may have saved passwords. Without it, Runner.InventoryDir applies.
	InventoryDir string
	// Secrets may still be on the hosts, so they are masked too.
	Secrets []secret.Value
	// HadWriteOnly says that a run had write-only values. They too may be on the hosts, and are not known.
	HadWriteOnly bool
	// Outputs stand in for the hosts that this run does not finish.
	Outputs EarlierOutputs
}

// TerraformRun is what a playbook reads as the variable terraform_run.
type TerraformRun struct {
	Event                                  RunEvent
	AddedHosts, ChangedHosts, RemovedHosts []string
}

// RunEvent is terraform_run.event.
type RunEvent string

// The events.
const (
	EventCreate      RunEvent = "create"
	EventUpdate      RunEvent = "update"
	EventDestroy     RunEvent = "destroy"
	EventHostRemoved RunEvent = "host_removed"
	EventCheck       RunEvent = "check"
	EventInvoke      RunEvent = "invoke"
)

// HasUndeclaredSources tells whether hosts may also come from files, inventory text or Ansible's configuration.
func (s Spec) HasUndeclaredSources() bool {
	return len(s.InventoryFiles)+len(s.InventoryTexts) > 0 || s.UseConfiguredInventory
}

// Label returns the run's name in progress lines and log names.
func (s Spec) Label() string {
	base := filepath.Base(cmp.Or(s.Playbook.Path, "playbook"))
	extension := filepath.Ext(base)
	if namesCollection(s.Playbook.Path) && extension != ".yml" && extension != ".yaml" {
		return cmp.Or(s.Name, base)
	}
	return cmp.Or(s.Name, strings.TrimSuffix(base, extension))
}

// Compat is what only the types of the ansible/ansible provider can ask for.
type Compat struct {
	// Program replaces ansible-playbook.
	Program string
	// LaterPlaybooks run after the spec's, in the same process.
	LaterPlaybooks []string
	// DefaultVars are extra variables over which VarFiles take precedence.
	DefaultVars inventory.Vars
	// NativeOutput keeps Ansible's own output, for Result.Stdout.
	NativeOutput bool
}
