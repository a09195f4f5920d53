package fingerprint

import (
	"reflect"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
)

// varMark parts a variable's name from its source in a digest's key: "extra_vars:port".
// No host or group name can hold it, but for an IPv6 address, which never stands before it.
const varMark = ":"

// Set is the digests of a run's inputs. Each variable has its own, so that ignoring one is no change.
type Set struct {
	Shared Digests
	// Order lists the declared hosts, and Hosts holds what is particular to each.
	Order []string
	Hosts map[string]Digests
	// IgnoredVars are names of variables whose changes do not count.
	IgnoredVars []string
}

// NewSet digests an inventory. Credentials, and the user that goes with them, do not count.
func NewSet(inv inventory.Inventory, ignoredVars []string) Set {
	set := Set{Shared: Digests{}, Order: inv.HostNames(), Hosts: map[string]Digests{}, IgnoredVars: ignoredVars}
	for _, host := range inv.Hosts {
		digests := Digests{}
		digests.add("address", host.Address)
		digests.add("port", host.Port)
		digests.add("instance_id", host.InstanceID)
		digests.add("groups", host.Groups)
		digests.addVars("vars", host.Vars)
		set.Hosts[host.Name] = digests
	}
	members := inv.Members()
	for _, group := range inv.Groups {
		// A group with hosts and nothing else is implied by them.
		if len(group.Children) > 0 || len(members[group.Name]) == 0 {
			set.Shared["group "+group.Name] = ofValue(append([]string{}, group.Children...))
		}
	}
	for name, vars := range inv.GroupVars {
		set.Shared.addVars("group_vars "+name, vars)
	}
	return set
}

// Add digests a shared input. Null and empty mean the same.
func (s Set) Add(name string, value any) { s.Shared.add(name, value) }

// AddUnordered digests a list whose order does not count.
func (s Set) AddUnordered(name string, items []string) {
	s.Add(name, slices.Compact(slices.Sorted(slices.Values(items))))
}

// AddVars digests shared variables.
func (s Set) AddVars(source string, vars inventory.Vars) { s.Shared.addVars(source, vars) }

func (d Digests) add(name string, value any) {
	v := reflect.ValueOf(value)
	if v.IsValid() && !v.IsZero() && (v.Kind() != reflect.Slice && v.Kind() != reflect.Map || v.Len() > 0) {
		d[name] = ofValue(value)
	}
}

func (d Digests) addVars(source string, vars inventory.Vars) {
	for name, value := range vars {
		d[source+varMark+name] = ofValue(value)
	}
}

// Differing lists what differs between two sets of digests, but for the ignored variables.
func (s Set) Differing(earlier, now Digests) []string {
	return slices.DeleteFunc(Differing(earlier, now), func(key string) bool {
		_, name, isVar := strings.Cut(key, varMark)
		return isVar && slices.Contains(s.IgnoredVars, name)
	})
}
