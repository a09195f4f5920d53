package paths

import (
	"path/filepath"
	"slices"
	"strings"
)

// IsToolFile tells whether editors, version control and other tools leave files of this name wherever they work.
func IsToolFile(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", ".terraform", ".terraform.lock.hcl", "__pycache__", ".DS_Store", ".galaxy_install_info":
		return true
	}
	if !strings.HasPrefix(name, ".") {
		return strings.HasSuffix(name, "~")
	}
	return IsTerragrunts(name) || matchesAny(name, ".?*.sw[k-p]", ".#*", "*~")
}

// IsTerragrunts tells whether a name is that of Terragrunt's cache, or of one of the lists of absolute paths that it
// leaves in every directory that it copies.
func IsTerragrunts(name string) bool { return strings.HasPrefix(name, ".terragrunt-") }

// roleDocumentation matches, in lower case, the entries at the top of a role that are its documentation or its tests.
var roleDocumentation = []string{
	"readme*", "license*", "licence*", "copying*", "changelog*", "*.md", "*.rst",
	"doc", "docs", "test", "tests", "molecule",
}

// IsRoleContent tells whether a path in a role is neither its documentation, nor its tests, nor a dot file.
func IsRoleContent(role, path string) bool {
	inside := strings.TrimPrefix(path, role)
	top, _, _ := strings.Cut(strings.TrimPrefix(inside, "/"), "/")
	return !strings.Contains(inside, "/.") && !matchesAny(strings.ToLower(top), roleDocumentation...)
}

// IsCollectionCode tells whether a path is in a collection, and is a plugin or the collection's description of itself.
func IsCollectionCode(path string) bool {
	names := strings.Split(path, "/")
	at := slices.Index(names, "ansible_collections")
	if at < 0 {
		return false
	}
	// After that directory come the namespace and the collection's name.
	inside := names[min(at+3, len(names)):]
	code := []string{"plugins", "meta", "MANIFEST.json", "galaxy.yml", "__init__.py"}
	return len(inside) == 0 || slices.Contains(code, inside[0]) || slices.Contains(inside, "__pycache__")
}

// SystemDirs hold what makes a machine work.
var SystemDirs = []string{
	"/bin", "/dev", "/etc", "/lib", "/lib64", "/nix", "/private/etc", "/proc", "/run", "/sbin", "/sys", "/usr",
	"/Library", "/System",
}

// SharedDirs hold the files of many programs or people, so none of them is a project.
var SharedDirs = append([]string{
	"/", "/home", "/media", "/mnt", "/opt", "/private", "/private/var", "/srv", "/Users", "/var", "/var/lib",
	"/Volumes",
	"/usr/bin", "/usr/lib", "/usr/lib64", "/usr/sbin", "/usr/share", "/usr/local", "/usr/local/bin", "/usr/local/lib",
}, SystemDirs...)

// IsMachines tells whether a path is part of this machine's set-up: in a system directory, or hidden in the home.
func (p Places) IsMachines(path string) bool {
	return !p.InProject(path) && (IsHiddenIn(p.Home, path) || WithinAny(path, SystemDirs))
}

// IsHiddenIn tells whether a path is one of a directory's dot files, or inside one.
func IsHiddenIn(dir, path string) bool {
	return dir != "" && strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/.")
}

func matchesAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, name) // The patterns are sound.
		return matches
	})
}

// IsScratch tells whether nothing is lost with a file: it is temporary, a device, a cache, or one of Ansible's own.
func (p Places) IsScratch(path string) bool {
	name := filepath.Base(path)
	if matchesAny(name, ".ansible_tmp*", "*.ansible_lockfile") || strings.Contains(path+"/", "/__pycache__/") {
		return true
	}
	if inside, isInHome := strings.CutPrefix(path+"/", p.Home+"/"); isInHome && p.Home != "" && !p.InProject(path) {
		isCache := strings.HasPrefix(inside, ".") && strings.Contains(inside, "cache/")
		isAnsibles := WithinAny("/"+inside, []string{
			"/.ansible/tmp", "/.ansible/cp", "/.ansible/debug", "/.ansible_async",
		})
		return isCache || isAnsibles || inside == ".ansible/"
	}
	// A job's directory may itself be in a temporary one. What lies beside the project there is meant to last.
	holdsIt := func(dir string) bool { return Within(path, dir) && (!Within(p.Terraform, dir) || !p.IsNeighbour(path)) }
	isTemporary := slices.ContainsFunc(p.temporary, holdsIt)
	return !p.InProject(path) && (isTemporary || WithinAny(path, []string{"/dev", "/proc", "/run", "/sys"}))
}
