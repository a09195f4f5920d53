package converge

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/fingerprint"
)

// formatVersion is that of Memory's JSON. DecodeMemory converts the earlier ones, and track.Files its own older forms.
const formatVersion = 3

// Memory is the part of a Record that lives in private state. Its JSON is the state format.
type Memory struct {
	Version int `json:"version"`
	// Runs is the number that the last run had in planned_run.
	Runs    int                 `json:"runs,omitempty"`
	Shared  fingerprint.Digests `json:"shared,omitempty"`
	Files   track.Files         `json:"files,omitzero"`
	Anchors Anchors             `json:"anchors,omitempty"`
	// Hosts holds the declared hosts, in order.
	Hosts []HostMemory `json:"hosts,omitempty"`
	// Undeclared are the hosts from other sources that are configured, and Unfinished those that are not.
	Undeclared []string `json:"others,omitempty"`
	Unfinished []string `json:"due,omitempty"`
	// Removed holds the hosts that have left since the last run that succeeded.
	Removed []string `json:"removed,omitempty"`
	Pins    job.Pins `json:"host_pins,omitempty"`
	// Removals await on_host_removed.
	Removals []Removal `json:"departures,omitempty"`
	// Given holds a runner.Given, from package packed. Without it, nothing says which host gave which output.
	Given []byte `json:"given,omitempty"`
	// HadWriteOnly says that some run had write-only values.
	HadWriteOnly bool `json:"had_write_only,omitempty"`
	// Ties are what binds hosts together in the playbook. KnowsTies says that a run on all hosts has shown them.
	Ties      []job.Tie `json:"ties,omitempty"`
	KnowsTies bool      `json:"knows_ties,omitempty"`
	// InventoryDir is the key, from package paths, of the inventory_dir that the hosts have had.
	InventoryDir string `json:"inventory_dir,omitempty"`
}

// HostMemory is a declared host's past.
type HostMemory struct {
	Name string `json:"name"`
	// Inputs are those of the last run that it finished, if Known.
	Inputs fingerprint.Digests `json:"inputs,omitempty"`
	Known  bool                `json:"known,omitempty"`
	// Current is cleared when a run targets the host, and set when the host finishes.
	Current bool `json:"current,omitempty"`
	// IsNewMachine says that the name stands for another machine than the one that last finished.
	IsNewMachine bool `json:"new_machine,omitempty"`
	// NeverSelected says that no run has had a task for it, because of the limit or the plays' hosts.
	NeverSelected bool `json:"never_selected,omitempty"`
	// RenamedFrom is its earlier name, until it has finished a run under this one.
	RenamedFrom string `json:"renamed_from,omitempty"`
}

// Removal is some removed hosts, with the inventory that they were last in, and its pins.
type Removal struct {
	Hosts          []string            `json:"hosts"`
	Inventory      inventory.Inventory `json:"inventory"`
	InventoryTexts []string            `json:"inventory_texts,omitempty"`
	Pins           job.Pins            `json:"host_pins,omitempty"`
}

// Encode returns the memory as JSON, in the current format.
func (m Memory) Encode() ([]byte, error) {
	if m.Version != 0 {
		m.Version = formatVersion
	}
	return json.Marshal(m)
}

// DecodeMemory reads what Encode wrote, in this release or an earlier one. Nothing at all is an empty memory.
func DecodeMemory(encoded []byte) (Memory, error) {
	var m Memory
	if len(encoded) == 0 {
		return m, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	err := decoder.Decode(&m)
	if m.Version > formatVersion {
		return Memory{}, fmt.Errorf(
			"a later release of the provider wrote this state (format %d); upgrade the provider", m.Version)
	}
	if err == nil && m.Version != 0 && m.Version < formatVersion {
		err = m.convert(encoded)
	}
	return m, err
}

// convert adds what formats 1 and 2 lack. They had one pin for each host, and inventory_dir was Terraform's directory.
func (m *Memory) convert(encoded []byte) error {
	var earlier struct{ Pins map[string]job.Pin }
	err := json.Unmarshal(encoded, &earlier)
	m.InventoryDir, m.Pins = paths.TerraformKey, job.Pins{}
	for name, pin := range earlier.Pins {
		m.Pins[name] = []job.Pin{pin}
	}
	for i := range m.Removals {
		m.Removals[i].Pins = m.Pins
	}
	return err
}

func (m Memory) hosts() map[string]HostMemory {
	hosts := make(map[string]HostMemory, len(m.Hosts))
	for _, host := range m.Hosts {
		hosts[host.Name] = host
	}
	return hosts
}
