package inventory

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Builder merges declarations. Each comes with its place in the configuration, for the error messages.
type Builder struct {
	hosts     []*Host
	byName    map[string]*Host
	children  map[string][]string
	groupVars map[string]Vars
	hostVars  []assignment
	// places holds where each field and variable was first set.
	places map[field]string
	errs   []error
}

type assignment struct {
	place, host string
	vars        Vars
}

type field struct{ kind, owner, name string }

// NewBuilder starts an empty inventory.
func NewBuilder() *Builder {
	return &Builder{
		byName: map[string]*Host{}, children: map[string][]string{},
		groupVars: map[string]Vars{}, places: map[field]string{},
	}
}

// Host declares a host, or more of one that is declared already.
func (b *Builder) Host(place string, host Host) {
	merged := b.byName[host.Name]
	if merged == nil {
		merged = &Host{Name: host.Name}
		b.byName[host.Name] = merged
		b.hosts = append(b.hosts, merged)
	}
	at := func(name string) field { return field{"host", host.Name, name} }
	set(b, place, at("address"), &merged.Address, host.Address)
	set(b, place, at("port"), &merged.Port, host.Port)
	set(b, place, at("instance_id"), &merged.InstanceID, host.InstanceID)
	set(b, place, at("user"), &merged.User, host.User)
	set(b, place, at("private_key"), &merged.PrivateKey, host.PrivateKey)
	set(b, place, at("password"), &merged.Password, host.Password)
	set(b, place, at("become_password"), &merged.BecomePassword, host.BecomePassword)
	set(b, place, at("host_key"), &merged.HostKey, host.HostKey)
	merged.Vars = b.setVars(place, at(""), merged.Vars, host.Vars)
	for _, group := range host.Groups {
		if !isBuiltIn(group) {
			merged.Groups = append(merged.Groups, group)
			b.Group(place, Group{Name: group})
		}
	}
}

// Group declares a group, or more children of one.
func (b *Builder) Group(place string, group Group) {
	for _, child := range group.Children {
		if child == "all" {
			b.fail(`%s makes "all" a child of %q, but every group is in "all"; remove it`, place, group.Name)
			return
		}
		b.Group(place, Group{Name: child})
	}
	if !isBuiltIn(group.Name) {
		b.children[group.Name] = append(b.children[group.Name], group.Children...)
	}
}

// HostVars sets variables of a host, which must be declared by the time of Build.
func (b *Builder) HostVars(place, host string, vars Vars) {
	b.hostVars = append(b.hostVars, assignment{place, host, vars})
}

// GroupVars sets variables of a group.
func (b *Builder) GroupVars(place, group string, vars Vars) {
	if len(vars) > 0 {
		b.groupVars[group] = b.setVars(place, field{"group", group, ""}, b.groupVars[group], vars)
	}
}

// Build returns the inventory, or an error for each thing that is wrong with it.
func (b *Builder) Build() (Inventory, error) {
	if len(b.hosts) > MaxHosts {
		return Inventory{}, fmt.Errorf("%d hosts are declared, and the limit is %d; split them over several runs",
			len(b.hosts), MaxHosts)
	}
	for _, a := range b.hostVars {
		if b.byName[a.host] == nil {
			b.fail("%s names the host %q, which is not declared; declare it, or correct the name", a.place, a.host)
			continue
		}
		b.Host(a.place, Host{Name: a.host, Vars: a.vars})
	}
	inv := Inventory{GroupVars: b.groupVars}
	for _, host := range b.hosts {
		host.Groups = sortedSet(host.Groups)
		inv.Hosts = append(inv.Hosts, *host)
	}
	for _, name := range slices.Sorted(maps.Keys(b.children)) {
		inv.Groups = append(inv.Groups, Group{Name: name, Children: sortedSet(b.children[name])})
	}
	return inv, errors.Join(append(b.errs, b.cycle())...)
}

func (b *Builder) fail(format string, args ...any) {
	b.errs = append(b.errs, fmt.Errorf(format, args...))
}

func isBuiltIn(group string) bool { return group == "all" || group == "ungrouped" }

func set[T comparable](b *Builder, place string, f field, merged *T, value T) {
	var unset T
	switch {
	case value == unset || value == *merged:
	case *merged == unset:
		*merged, b.places[f] = value, place
	default:
		b.conflict(place, f)
	}
}

func (b *Builder) setVars(place string, owner field, merged, vars Vars) Vars {
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		f := field{owner.kind, owner.owner, "the variable " + name}
		if earlier, isSet := merged[name]; !isSet {
			if merged == nil {
				merged = Vars{}
			}
			merged[name], b.places[f] = vars[name], place
		} else if !reflect.DeepEqual(earlier, vars[name]) {
			b.conflict(place, f)
		}
	}
	return merged
}

// conflict leaves the two values out: they may be secrets.
func (b *Builder) conflict(place string, f field) {
	b.fail("the %s %q has two different values for %s, in %s and in %s; set it once, or make them equal",
		f.kind, f.owner, f.name, b.places[f], place)
}

func (b *Builder) cycle() error {
	cleared := map[string]bool{}
	var visit func(path []string, group string) error
	visit = func(path []string, group string) error {
		if start := slices.Index(path, group); start >= 0 {
			return fmt.Errorf("the children of these groups form a cycle: %s > %s; remove one of the links",
				strings.Join(path[start:], " > "), group)
		}
		if cleared[group] {
			return nil
		}
		for _, child := range b.children[group] {
			if err := visit(append(path, group), child); err != nil {
				return err
			}
		}
		cleared[group] = true
		return nil
	}
	for _, group := range slices.Sorted(maps.Keys(b.children)) {
		if err := visit(nil, group); err != nil {
			return err
		}
	}
	return nil
}
