package converge

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
)

// formatVersion is that of Memory's JSON. The earlier ones are read as they are: they lack some fields, and
// track.Files converts its own older forms.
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
	// Others are the hosts from other sources that are configured, and Due those that are not.
	Others []string `json:"others,omitempty"`
	Due    []string `json:"due,omitempty"`
	// Removed holds the hosts that have left since the last run that succeeded.
	Removed []string       `json:"removed,omitempty"`
	Pins    map[string]Pin `json:"pins,omitempty"`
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

// Pin is a job.Pin as it is stored.
type Pin struct {
	Machine string `json:"machine,omitempty"`
	Key     string `json:"key,omitempty"`
}

// Departure is some removed hosts, with the inventory that they were last in.
type Departure struct {
	Hosts          []string            `json:"hosts"`
	Inventory      inventory.Inventory `json:"inventory"`
	InventoryTexts []string            `json:"inventory_texts,omitempty"`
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
		return Memory{}, fmt.Errorf("a later release of the provider wrote this state (format %d); upgrade the provider", m.Version)
	}
	return m, err
}

func (m Memory) hosts() map[string]HostMemory {
	hosts := make(map[string]HostMemory, len(m.Hosts))
	for _, host := range m.Hosts {
		hosts[host.Name] = host
	}
	return hosts
}
