package observe

import (
	"maps"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/ties"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// findTies returns the ties in the files that the run read, each with the hosts that it binds. Those of a role
// whose plays had no hosts bind none: their Hosts are empty, and not nil.
func (a attribution) findTies(written map[string]string) (found []ties.Found) {
	search := func(file string, u *users) {
		for _, tie := range ties.InFile(file) {
			tie.Hosts = a.boundBy(tie, u)
			found = append(found, tie)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.paths)) {
		p := a.paths[name]
		if _, isWritten := written[name]; isWritten && a.passesBetweenHosts(p) {
			found = append(found, ties.Found{Tie: job.Tie{
				Name: "the run's own output", File: name, Reach: job.Together,
			}})
		}
		if p.content != "" && p.users.ansible && (p.users.content || a.isPlugin(name)) {
			search(name, &p.users)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.untracked)) {
		if disk.Kind(name) == disk.File {
			search(name, a.untracked[name])
			continue
		}
		for file := range disk.RoleFiles(name) {
			search(file, a.untracked[name])
		}
	}
	return found
}

func (a attribution) boundBy(tie ties.Found, u *users) []string {
	if tie.BindsAll {
		return nil
	}
	if use := a.of(tie.File, u); tie.Reach == job.OnInventoryChange && (use.Hosts != nil || use.NoHost) {
		return append([]string{}, use.Hosts...)
	}
	// Hosts that a condition kept from the file are in its plays too.
	plays := slices.Collect(maps.Keys(u.plays))
	for number := range u.tasks {
		plays = append(plays, a.task(number).Play)
	}
	slices.Sort(plays)
	plays = slices.Compact(plays)
	if slices.ContainsFunc(plays, func(id string) bool { return id == "" || ensure(a.plays, id).allHosts }) {
		return nil
	}
	hosts := append([]string{}, a.union(plays, nil)...)
	if tie.Delegate != "" && len(hosts) > 0 {
		hosts = append(hosts, tie.Delegate)
	}
	return hosts
}

// passesBetweenHosts tells whether a host read a file that another host's task had put on the controller.
// What a lookup writes, as password does, comes from no host.
func (a attribution) passesBetweenHosts(p *path) bool {
	writers := maps.Clone(p.deliverers)
	for _, note := range p.writes {
		if note.Module {
			add(&writers, note.Task)
		}
	}
	isFromACommand := len(p.writes)+len(p.deliverers) == 0
	hosts := map[string]bool{}
	for _, tasks := range []map[int]bool{writers, p.readers} {
		for number := range tasks {
			for _, host := range a.task(number).Hosts {
				hosts[host] = true
			}
		}
	}
	return len(p.readers) > 0 && (isFromACommand || len(writers) > 0 && len(hosts) > 1)
}
