package observe

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// users are those on whose behalf a path was used.
type users struct {
	tasks map[int]bool
	// plays used it in Ansible's main process. "" is for a use outside any play.
	plays map[string]bool
	// ansible is false if only local modules used it.
	ansible bool
	// content is job.FileUse's.
	content bool
}

func (u *users) add(note Note) {
	if note.Task != 0 {
		add(&u.tasks, note.Task)
	} else {
		add(&u.plays, note.Play)
	}
	u.ansible = u.ansible || !note.Module
	u.content = u.content || note.Content
}

func (u *users) addAll(other *users) {
	for task := range other.tasks {
		add(&u.tasks, task)
	}
	for play := range other.plays {
		add(&u.plays, play)
	}
}

// attribution tells which hosts depend on a path. All do, except in two cases:
//
//   - A role belongs to the hosts of the plays that load it. Its defaults and handlers reach the whole play, and an
//     edit may bring back a task that was skipped.
//   - A file that only tasks used belongs to the hosts of those tasks.
type attribution struct {
	*collector
	projectDirs, roles []string
	// sharedTasks work for other hosts than their own, and sharedRoles have such a task.
	sharedTasks map[int]bool
	sharedRoles []string
	// known holds the results of union.
	known map[string][]string
}

func (c *collector) attribute(dirs []string, written map[string]string) attribution {
	a := attribution{collector: c, projectDirs: dirs, sharedTasks: map[int]bool{}, known: map[string][]string{}}
	for key, files := range c.trees {
		if key.use == job.UseRole {
			a.roles = append(a.roles, key.path)
		}
		for _, file := range files {
			if p := c.paths[file]; p != nil {
				p.users.addAll(c.dirs[key])
			}
		}
	}
	// What a task leaves on the controller, any host may use.
	for name := range written {
		for _, note := range c.paths[name].writes {
			a.sharedTasks[note.Task] = true
		}
		maps.Copy(a.sharedTasks, c.paths[name].deliverers)
	}
	for _, command := range c.commands {
		a.sharedTasks[command.task] = true
	}
	for number, t := range c.tasks {
		if a.sharedTasks[number] || t.AllHosts || t.Delegated && t.startedModule {
			a.sharedTasks[number] = true
			a.sharedRoles = append(a.sharedRoles, t.Roles...)
		}
	}
	a.sharedRoles = slices.Compact(slices.Sorted(slices.Values(a.sharedRoles)))
	return a
}

// of returns a use of a path, with its hosts set.
func (a attribution) of(path string, u *users) job.FileUse {
	all := job.FileUse{Path: path}
	if a.isPlugin(path) || paths.WithinAny(path, a.sharedRoles) || u.plays[""] ||
		len(u.plays) > 0 && !paths.WithinAny(path, a.roles) {
		return all
	}
	plays := slices.Sorted(maps.Keys(u.plays))
	var others []string
	for _, id := range plays {
		if ensure(a.plays, id).allHosts {
			return all
		}
	}
	for number := range u.tasks {
		t := a.task(number)
		if a.sharedTasks[number] || len(t.Hosts) == 0 {
			return all
		}
		if !slices.ContainsFunc(plays, func(id string) bool { return a.plays[id].hosts[t.Hosts[0]] }) {
			others = append(others, t.Hosts[0])
		}
	}
	hosts := a.union(plays, others)
	return job.FileUse{Path: path, Hosts: hosts, NoHost: len(hosts) == 0}
}

// union returns the hosts of some plays and some other hosts, as the same slice each time.
func (a attribution) union(plays, others []string) []string {
	slices.Sort(others)
	others = slices.Compact(others)
	key := strings.Join(plays, "\x00") + "\x01" + strings.Join(others, "\x00")
	if _, ok := a.known[key]; !ok {
		for _, id := range plays {
			others = slices.AppendSeq(others, maps.Keys(a.plays[id].hosts))
		}
		slices.Sort(others)
		a.known[key] = slices.Compact(others)
	}
	return a.known[key]
}

// isPlugin tells whether a path may be code that Ansible loads. It does that once for all hosts, and a role's
// plugins serve every play.
func (a attribution) isPlugin(path string) bool {
	// The names of the directories that hold the project say nothing.
	for _, dir := range slices.Concat(a.roles, a.projectDirs) {
		if paths.Within(path, dir) {
			path = strings.TrimPrefix(path, dir)
			break
		}
	}
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case name == "files" || name == "templates":
			return false
		case name == "library" || name == "module_utils" || name == "plugins" || strings.HasSuffix(name, "_plugins"):
			return true
		}
	}
	return filepath.Ext(path) == ".py"
}
