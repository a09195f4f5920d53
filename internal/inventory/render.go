package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Render returns the inventory, credentials included, in the form that our inventory plugin reads.
func (inv Inventory) Render() ([]byte, error) {
	type entry struct {
		Name     string         `json:"name"`
		Groups   []string       `json:"groups,omitempty"`
		Children []string       `json:"children,omitempty"`
		Vars     map[string]any `json:"vars,omitempty"`
		Fields   map[string]any `json:"fields,omitempty"`
	}
	hosts := []entry{}
	groups := []entry{}
	groupVars := []entry{}
	for _, host := range inv.Hosts {
		hosts = append(hosts, entry{
			Name: host.Name, Groups: host.Groups, Vars: host.Vars.encode(needsMark),
			Fields: host.fields().encode(needsMark),
		})
	}
	for _, group := range inv.orderedGroups() {
		groups = append(groups, entry{Name: group.Name, Children: group.Children})
	}
	for _, name := range slices.Sorted(maps.Keys(inv.GroupVars)) {
		groupVars = append(groupVars, entry{Name: name, Vars: inv.GroupVars[name].encode(needsMark)})
	}
	return json.Marshal(map[string]any{"hosts": hosts, "groups": groups, "group_vars": groupVars})
}

// Export returns the inventory without credentials, as a file for `ansible-playbook -i`.
func (inv Inventory) Export() ([]byte, error) {
	var hosts, groups object
	for _, host := range inv.Hosts {
		vars := Vars{}
		maps.Copy(vars, host.Vars)
		maps.Copy(vars, host.fields())
		hosts = append(hosts, member{host.Name, exported(vars)})
	}
	members, ordered := inv.Members(), inv.orderedGroups()
	for _, name := range slices.Sorted(maps.Keys(inv.GroupVars)) {
		if name != "all" && !slices.ContainsFunc(ordered, func(g Group) bool { return g.Name == name }) {
			ordered = append(ordered, Group{Name: name})
		}
	}
	for _, group := range ordered {
		groups = append(groups, member{group.Name, object{
			{"hosts", emptyObjects(members[group.Name])},
			{"children", emptyObjects(group.Children)},
			{"vars", exported(inv.GroupVars[group.Name])},
		}})
	}
	// Groups stand beside "all", not in it, so that those with a parent are not also its direct children.
	return json.Marshal(append(object{{"all", object{{"hosts", hosts}, {"vars", exported(inv.GroupVars["all"])}}}},
		groups...))
}

// fields returns the host's fields as the variables that Ansible reads them from.
func (h Host) fields() Vars {
	vars := Vars{}
	for name, value := range map[string]string{
		"ansible_host": h.Address, "ansible_user": h.User,
		"ansible_password": h.Password, "ansible_become_password": h.BecomePassword,
	} {
		if value != "" {
			vars[name] = value
		}
	}
	if h.Port != 0 {
		vars["ansible_port"] = json.Number(strconv.Itoa(h.Port))
	}
	return vars
}

// IsCredential tells whether Ansible reads a password or a private key from the variable.
func IsCredential(name string) bool {
	suffixes := []string{"_password", "_pass", "_private_key", "_passphrase"}
	return strings.HasPrefix(name, "ansible_") &&
		slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func exported(vars Vars) map[string]any {
	encoded := vars.encode(looksLikeJinja)
	maps.DeleteFunc(encoded, func(name string, _ any) bool { return IsCredential(name) })
	return encoded
}

// orderedGroups puts groups, and each one's children, in the order of their first hosts.
// Ansible lists a parent's hosts child by child, so this keeps the order in which hosts were declared.
func (inv Inventory) orderedGroups() []Group {
	children, first := map[string][]string{}, map[string]int{}
	for _, group := range inv.Groups {
		children[group.Name], first[group.Name] = group.Children, len(inv.Hosts)
	}
	for i, host := range slices.Backward(inv.Hosts) {
		for _, group := range host.Groups {
			first[group] = i
		}
	}
	settled := map[string]bool{}
	var rank func(group string) int
	rank = func(group string) int {
		if !settled[group] {
			settled[group] = true
			for _, child := range children[group] {
				first[group] = min(first[group], rank(child))
			}
		}
		return first[group]
	}
	byRank := func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) }
	var groups []Group
	for _, name := range slices.SortedFunc(maps.Keys(children), byRank) {
		groups = append(groups, Group{Name: name, Children: slices.SortedFunc(slices.Values(children[name]), byRank)})
	}
	return groups
}

// object is a JSON object that keeps its order, which is how an inventory file orders hosts.
type object []member

type member struct {
	key   string
	value any
}

func emptyObjects(keys []string) object {
	var o object
	for _, key := range keys {
		o = append(o, member{key, object{}})
	}
	return o
}

func (o object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, m := range o {
		single, err := json.Marshal(map[string]any{m.key: m.value})
		if err != nil {
			return nil, err
		}
		members[i] = single[1 : len(single)-1]
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}
