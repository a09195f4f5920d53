// Package paths says what a path is: where the project, the home and the temporary directory are, how a path is named
// so that another checkout finds it, what a pattern matches, and whether a file is Terraform's or a tool's.
// The other packages for files ask it, and decide none of this themselves.
package paths

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Places are the directories that give a run's paths their meaning. Each is absolute, and free of links.
type Places struct {
	// Terraform is Terraform's directory, Playbook the playbook's, and Working the one that Ansible runs in.
	Terraform, Playbook, Working string
	// Project is what moves together with Terraform's directory.
	Project string
	// Home is empty if the user has none.
	Home string
	// Installation holds the directories of Ansible and its Python, once a run has reported them.
	Installation []string

	// playbookProject is Project, unless the playbook is outside it.
	playbookProject string
	temporary       []string
}

// Find returns the places of a run. reached holds, as absolute paths, what its arguments name by relative ones.
func Find(terraform, playbook, working string, reached ...string) Places {
	p := Places{Terraform: terraform, Playbook: playbook, Working: working, Home: Home()}
	for _, dir := range []string{Temporary(), "/tmp", "/var/tmp"} {
		p.temporary = append(p.temporary, Resolve(dir))
	}
	p.Project = p.projectOf(terraform)
	for _, path := range reached {
		if dir := commonDir(p.Project, path); !p.isShared(dir) {
			p.Project = dir
		}
	}
	return p.With(p.Home, p.Project)
}

// With returns the places with another home and project. A container has those of Terraform's machine.
func (p Places) With(home, project string) Places {
	p.Home = home
	p.Project = project
	p.playbookProject = project
	if !p.holds(project, p.Playbook) {
		p.playbookProject = p.projectOf(p.Playbook)
	}
	return p
}

// projectOf returns the outermost checkout that holds a directory, short of the home. Without a checkout, nothing says
// how far the playbook's relative paths reach, so it is the outermost directory that is not a shared one.
func (p Places) projectOf(dir string) string {
	checkout := ""
	for above := range Upward(dir) {
		if above == p.Home {
			break
		}
		if _, err := os.Lstat(Native(filepath.Join(above, ".git"))); err == nil {
			checkout = above
		}
	}
	if checkout != "" {
		return checkout
	}
	for !p.isShared(dir) && !p.isShared(filepath.Dir(dir)) {
		dir = filepath.Dir(dir)
	}
	return dir
}

func (p Places) isShared(dir string) bool {
	return slices.Contains(SharedDirs, dir) || slices.Contains(p.temporary, dir) || p.Home != "" && Within(p.Home, dir)
}

// Home returns the user's home directory, or "".
func Home() string {
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return ""
	}
	return Resolve(filepath.Clean(home))
}

// Temporary returns the directory that TMPDIR names.
func Temporary() string {
	dir, _ := filepath.Abs(os.TempDir()) // Without a working directory, Terraform would not have started.
	return Resolve(dir)
}

// Abs returns the path that an argument names, as Terraform's file() reads it when it runs in dir.
// The path's directory is free of links, as in the paths that Ansible reports. An empty argument names nothing.
func Abs(dir, argument string) string {
	if argument == "" {
		return ""
	}
	if startsAtHome(argument) && Home() != "" {
		argument = Home() + argument[1:]
	}
	return ResolveDir(From(dir, argument))
}

// IsRelative tells whether an argument names a path from Terraform's directory.
func IsRelative(argument string) bool {
	return argument != "" && !filepath.IsAbs(argument) && !startsAtHome(argument)
}

func startsAtHome(argument string) bool { return argument == "~" || strings.HasPrefix(argument, "~/") }

// OwnDirs returns the directories that the configuration itself names.
func (p Places) OwnDirs() []string { return []string{p.Terraform, p.Playbook, p.Working} }

// HoldsOwnDir tells whether a path is one of those directories, or above one.
func (p Places) HoldsOwnDir(path string) bool {
	return slices.ContainsFunc(p.OwnDirs(), func(dir string) bool { return Within(dir, path) })
}

// InProject tells whether a path is the project's, or goes with a playbook or a working directory outside it.
func (p Places) InProject(path string) bool {
	return p.holds(p.Project, path) || p.holds(p.playbookProject, path) || p.holds(p.Working, path)
}

// holds tells whether a path is in a directory, and not in a home, a temporary directory or a system inside that.
func (p Places) holds(dir, path string) bool {
	isInInner := func(inner string) bool {
		return inner != "" && inner != dir && Within(inner, dir) && Within(path, inner)
	}
	switch {
	case dir == "" || !Within(path, dir):
		return false
	case dir == "/" && WithinAny(path, SystemDirs), dir == p.Home && IsHiddenIn(dir, path):
		return false
	}
	isOwn := func(own string) bool { return own != dir && Within(own, dir) && Within(path, own) }
	return !isInInner(p.Home) && !slices.ContainsFunc(p.temporary, isInInner) || slices.ContainsFunc(p.OwnDirs(), isOwn)
}

// IsTemporary tells whether a path is in a temporary directory, and is not the project's.
func (p Places) IsTemporary(path string) bool {
	return WithinAny(path, p.temporary) && !p.InProject(path)
}

// InInstallation tells whether a path is under Ansible's or Python's own directory. A virtual environment may have
// been made in the project's own, which then says nothing.
func (p Places) InInstallation(path string) bool {
	return slices.ContainsFunc(p.Installation, func(dir string) bool {
		return Within(path, dir) && !p.HoldsOwnDir(dir)
	})
}

// Plain returns a function that takes out of a path the links that only lead to one of the places, as /var does on
// macOS. Those differ from one machine to the next. All other links stay, since a run depends on where they point.
func (p Places) Plain() func(path string) string {
	dirs := map[string]string{"/": "/"}
	var plainDir func(dir string) string
	plain := func(path string) string { return filepath.Join(plainDir(filepath.Dir(path)), filepath.Base(path)) }
	plainDir = func(dir string) string {
		if _, isKnown := dirs[dir]; !isKnown {
			dirs[dir] = plain(dir)
			if p.LeadsToPlace(dirs[dir]) {
				dirs[dir] = Resolve(dirs[dir])
			}
		}
		return dirs[dir]
	}
	return plain
}

// LeadsToPlace tells whether a path is such a link.
func (p Places) LeadsToPlace(path string) bool {
	if _, err := os.Readlink(Native(path)); err != nil {
		return false
	}
	target := Resolve(path)
	places := slices.Concat(p.OwnDirs(), p.temporary, []string{p.Home})
	isProjects := slices.ContainsFunc(p.OwnDirs(), func(dir string) bool { return dir != p.Home && p.holds(dir, path) })
	return !isProjects && slices.ContainsFunc(places, func(place string) bool { return Within(place, target) })
}
