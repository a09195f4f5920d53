package inventory

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Machines says which machine each declared host is, and which hosts each machine has.
type Machines struct {
	ByName           map[string]job.Machine
	byID, byEndpoint map[string][]string
}

// Machines goes by what Terraform declares. defaultPort is the ssh block's, or 0.
func (inv Inventory) Machines(defaultPort int) Machines {
	all := Machines{map[string]job.Machine{}, map[string][]string{}, map[string][]string{}}
	for _, host := range inv.Hosts {
		address := cmp.Or(host.Address, inv.variable(host, "ansible_ssh_host", "ansible_host"), host.Name)
		port := cmp.Or(text(host.Port), inv.variable(host, "ansible_ssh_port", "ansible_port"), text(defaultPort), "22")
		machine := job.Machine{InstanceID: host.InstanceID, Endpoint: net.JoinHostPort(strings.ToLower(address), port)}
		all.ByName[host.Name] = machine
		all.byEndpoint[machine.Endpoint] = append(all.byEndpoint[machine.Endpoint], host.Name)
		if host.InstanceID != "" {
			all.byID[host.InstanceID] = append(all.byID[host.InstanceID], host.Name)
		}
	}
	return all
}

// variable returns the first of some variables that a host or one of its groups sets, unless that is a template.
func (inv Inventory) variable(host Host, names ...string) string {
	sources := []Vars{host.Vars}
	for _, group := range append(slices.Clone(host.Groups), "all") {
		sources = append(sources, inv.GroupVars[group])
	}
	for _, vars := range sources {
		for _, name := range names {
			if _, isTemplate := vars[name].(map[string]any); vars[name] != nil && !isTemplate {
				return text(vars[name])
			}
		}
	}
	return ""
}

func text(value any) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprint(value)
}

// HostsOn returns the names of the hosts that are on a machine.
func (m Machines) HostsOn(machine job.Machine) []string {
	names := slices.Clone(m.byID[machine.InstanceID])
	for _, name := range m.HostsAt(machine.Endpoint) {
		if machine.InstanceID == "" || m.ByName[name].InstanceID == "" {
			names = append(names, name)
		}
	}
	return names
}

// HostsAt returns the names of the hosts that have an address and port, whichever machines they are.
func (m Machines) HostsAt(endpoint string) []string { return m.byEndpoint[endpoint] }
