// Package converge is a resource's life: whether its playbook must run, on which hosts, and its teardown.
// A Record goes in and a Record comes out.
package converge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/sshaccess"
)

// formatVersion is that of Memory's JSON.
const formatVersion = 1

// Record is all that state says about a resource's past.
type Record struct {
	runner.Summary
	// SucceededAt is zero until a run succeeds. It is no part of Memory, which Terraform drops from a tainted resource.
	SucceededAt time.Time
	// ChangedFiles and Drift are what the last refresh found.
	ChangedFiles []string
	Drift        map[string][]string
	Memory       Memory
}

// Memory is the part of a Record that lives in private state.
type Memory struct {
	// Version is zero until there is something to compare with.
	Version int                 `json:"version"`
	Shared  fingerprint.Digests `json:"shared,omitempty"`
	Files   fingerprint.Files   `json:"files"`
	// Hosts holds the declared hosts, in order.
	Hosts []HostMemory `json:"hosts,omitempty"`
	// Others are the hosts from other sources that are configured.
	Others []string `json:"others,omitempty"`
	// Removed holds the hosts that have left since the last run that succeeded.
	Removed []string                 `json:"removed,omitempty"`
	Pins    map[string]sshaccess.Pin `json:"pins,omitempty"`
	// Departures await on_host_removed.
	Departures []Departure `json:"departures,omitempty"`
}

// HostMemory is a declared host's past.
type HostMemory struct {
	Name string `json:"name"`
	// Inputs are those of the last run that it finished, if Known.
	Inputs fingerprint.Digests `json:"inputs,omitempty"`
	Known  bool                `json:"known,omitempty"`
	// Current is cleared when a run targets the host, and set when the host finishes.
	Current bool `json:"current,omitempty"`
}

// Departure is some removed hosts, with the inventory that they were last in.
type Departure struct {
	Hosts          []string            `json:"hosts"`
	Inventory      inventory.Inventory `json:"inventory"`
	InventoryTexts []string            `json:"inventory_texts,omitempty"`
}

// Encode returns the memory as JSON.
func (m Memory) Encode() ([]byte, error) { return json.Marshal(m) }

// DecodeMemory reads what Encode wrote. Nothing at all is an empty memory.
func DecodeMemory(encoded []byte) (Memory, error) {
	var m Memory
	if len(encoded) == 0 {
		return m, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	err := decoder.Decode(&m)
	if m.Version > formatVersion {
		return Memory{}, fmt.Errorf("a later release of the provider wrote this state (format %d); upgrade the provider", m.Version)
	}
	return m, err
}
