package track

import (
	"slices"
	"strings"
)

// hostSet is the number of a set in record.HostSets, from 1.
type hostSet int

const (
	allHosts hostSet = 0
	// noHosts is never stored: where nothing shows which hosts depend on a path, all do.
	noHosts hostSet = -1
)

// hostSets gives each set of hosts one number, so that the work grows with the number of sets and not of files.
type hostSets struct {
	sets    [][]string
	byNames map[string]hostSet
	bySlice map[*string]hostSet
	unions  map[[2]hostSet]hostSet
}

func newHostSets() *hostSets {
	return &hostSets{byNames: map[string]hostSet{}, bySlice: map[*string]hostSet{}, unions: map[[2]hostSet]hostSet{}}
}

// number takes sorted names, or none for all hosts.
func (h *hostSets) number(hosts []string) hostSet {
	if len(hosts) == 0 {
		return allHosts
	}
	if set, ok := h.bySlice[&hosts[0]]; ok && len(h.sets[set-1]) == len(hosts) {
		return set
	}
	key := strings.Join(hosts, "\x00")
	if h.byNames[key] == 0 {
		h.sets = append(h.sets, hosts)
		h.byNames[key] = hostSet(len(h.sets))
	}
	h.bySlice[&hosts[0]] = h.byNames[key]
	return h.byNames[key]
}

func (h *hostSets) union(a, b hostSet) hostSet {
	switch {
	case a == allHosts || b == allHosts:
		return allHosts
	case a == b || b == noHosts:
		return a
	case a == noHosts:
		return b
	}
	pair := [2]hostSet{a, b}
	if h.unions[pair] == 0 {
		hosts := slices.Concat(h.sets[a-1], h.sets[b-1])
		slices.Sort(hosts)
		h.unions[pair] = h.number(slices.Compact(hosts))
	}
	return h.unions[pair]
}

// hostsOf returns the names in a set, or nil for all hosts.
func hostsOf(sets [][]string, set hostSet) []string {
	if set < 1 || int(set) > len(sets) {
		return nil
	}
	return sets[set-1]
}

// keepUsedHostSets numbers the sets afresh, without those that nothing refers to and those that keep rejects.
func (r *record) keepUsedHostSets(keep func(hosts []string) bool) {
	sets, numbers := newHostSets(), map[hostSet]hostSet{}
	renumber := func(set hostSet) hostSet {
		if _, ok := numbers[set]; !ok {
			numbers[set] = allHosts
			if hosts := hostsOf(r.HostSets, set); keep(hosts) {
				numbers[set] = sets.number(hosts)
			}
		}
		return numbers[set]
	}
	for _, path := range sortedKeys(r.Paths) {
		entry := r.Paths[path]
		entry.Hosts = renumber(entry.Hosts)
		r.Paths[path] = entry
	}
	r.Dirs = slices.Clone(r.Dirs)
	for i := range r.Dirs {
		r.Dirs[i].Hosts = renumber(r.Dirs[i].Hosts)
	}
	r.HostSets = sets.sets
}
