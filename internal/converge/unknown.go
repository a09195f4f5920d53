package converge

// Unknown says which inputs that rerun are known only after apply. A Spec has zero values in their place.
type Unknown struct {
	// Shared is set for an input other than the inventory.
	Shared bool
	// HostSet is set for the set or order of the hosts, a group, or inventory text.
	HostSet bool
	// Hosts holds the declared hosts with an unknown field or variable.
	// Machines holds those whose address, port, instance_id or host_key is unknown.
	Hosts, Machines map[string]bool
}

// Any tells whether an input that reruns is unknown.
func (u Unknown) Any() bool { return u.Shared || u.HostSet || len(u.Hosts) > 0 }
