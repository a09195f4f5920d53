package inventory

import (
	"path"
	"slices"
	"strings"
)

// Select returns the declared hosts that the terms of a limit select. It is for telling the user, and gives up on any
// term but a name with wildcards.
func (inv Inventory) Select(terms []string) (selected map[string]bool, isPlain bool) {
	var matches [3][]map[string]bool // Of plain terms, of those with &, and of those with !.
	for _, term := range terms {
		kind := 0
		if term != "" {
			kind = strings.IndexByte("&!", term[0]) + 1
		}
		if strings.ContainsAny(term, `~[\`) {
			return nil, false
		}
		matches[kind] = append(matches[kind], inv.matching(term[min(kind, 1):]))
	}
	selected = map[string]bool{}
	for _, name := range inv.HostNames() {
		has := func(hosts map[string]bool) bool { return hosts[name] }
		lacks := func(hosts map[string]bool) bool { return !hosts[name] }
		isAdded := matches[0] == nil || slices.ContainsFunc(matches[0], has)
		selected[name] = isAdded && !slices.ContainsFunc(matches[1], lacks) && !slices.ContainsFunc(matches[2], has)
	}
	return selected, true
}

func (inv Inventory) matching(pattern string) map[string]bool {
	matches := func(name string) bool {
		isMatch, _ := path.Match(pattern, name) // Without brackets, every pattern is sound.
		return isMatch
	}
	groups := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if at := slices.IndexFunc(inv.Groups, func(g Group) bool { return g.Name == name }); at >= 0 && !groups[name] {
			groups[name] = true
			for _, child := range inv.Groups[at].Children {
				add(child)
			}
		}
	}
	for _, group := range inv.Groups {
		if matches(group.Name) {
			add(group.Name)
		}
	}
	hosts := map[string]bool{}
	for _, host := range inv.Hosts {
		inGroup := slices.ContainsFunc(host.Groups, func(group string) bool { return groups[group] })
		hosts[host.Name] = inGroup || matches(host.Name) || matches("all") || host.Groups == nil && matches("ungrouped")
	}
	return hosts
}
