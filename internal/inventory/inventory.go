// Package inventory merges, checks and renders hosts, groups and variables. It does no I/O.
package inventory

import (
	"slices"
)

// MaxHosts is the most hosts that one inventory may declare.
const MaxHosts = 20000

// Host is one machine. An empty field is not set.
// The JSON names are part of the state format: a host that awaits its teardown is saved under them.
type Host struct {
	Name           string   `json:"name"`
	Address        string   `json:"address,omitempty"`
	Port           int      `json:"port,omitempty"`
	InstanceID     string   `json:"instance_id,omitempty"`
	Groups         []string `json:"groups,omitempty"`
	User           string   `json:"user,omitempty"`
	PrivateKey     string   `json:"private_key,omitempty"`
	Password       string   `json:"password,omitempty"`
	BecomePassword string   `json:"become_password,omitempty"`
	HostKey        string   `json:"host_key,omitempty"`
	Vars           Vars     `json:"vars,omitempty"`
}

// Group is a group that was declared, or that a host or another group names.
type Group struct {
	Name     string   `json:"name"`
	Children []string `json:"children,omitempty"`
}

// Inventory is the one form that every spelling of the same hosts, groups and variables merges to.
type Inventory struct {
	// Hosts are in the order declared.
	Hosts []Host `json:"hosts,omitempty"`
	// Groups are sorted by name.
	Groups []Group `json:"groups,omitempty"`
	// GroupVars may also name groups that only another source or the playbook makes.
	GroupVars map[string]Vars `json:"group_vars,omitempty"`
}

// HostNames lists the hosts in the order declared.
func (inv Inventory) HostNames() []string {
	names := make([]string, len(inv.Hosts))
	for i, host := range inv.Hosts {
		names[i] = host.Name
	}
	return names
}

// Members maps each group to the hosts that name it, in the order declared.
func (inv Inventory) Members() map[string][]string {
	members := map[string][]string{}
	for _, host := range inv.Hosts {
		for _, group := range host.Groups {
			members[group] = append(members[group], host.Name)
		}
	}
	return members
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
