package runner

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Paths are a run's directories and configuration file, as absolute paths.
type Paths struct {
	// Playbook is empty for inline content. PlaybookDir is where the playbook is, or behaves as if it were.
	Playbook, PlaybookDir string
	WorkingDir            string
	// CollectionPlaybook is the name of a collection's playbook, such as acme.ops.base. Playbook is then empty.
	CollectionPlaybook string
	// Config is the project's ansible.cfg, if it has one.
	Config string
}

// Paths works out a run's paths from the files that are there now.
func (r *Runner) Paths(spec Spec) Paths {
	paths := Paths{Playbook: r.Abs(spec.Playbook.Path), WorkingDir: r.Root}
	if r.isCollectionPlaybook(spec.Playbook.Path) {
		paths.Playbook, paths.CollectionPlaybook = "", spec.Playbook.Path
	}
	switch {
	case spec.WorkingDir != "":
		paths.WorkingDir = resolved(r.Abs(spec.WorkingDir))
	case paths.Playbook != "":
		paths.WorkingDir = defaultWorkingDir(filepath.Dir(paths.Playbook), r.Root)
	}
	paths.PlaybookDir, paths.Config = paths.WorkingDir, configIn(paths.WorkingDir)
	if paths.Playbook != "" {
		paths.PlaybookDir = filepath.Dir(paths.Playbook)
	}
	if named := r.Abs(spec.Environment["ANSIBLE_CONFIG"]); named != "" {
		paths.Config = cmp.Or(configIn(named), named)
	}
	return paths
}

// configIn returns the path of the directory's ansible.cfg, or "" when it has none.
func configIn(dir string) string {
	path := filepath.Join(dir, "ansible.cfg")
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return ""
	}
	return path
}

// defaultWorkingDir returns the first of the playbook's directory, its parent and root that holds an ansible.cfg,
// or else the playbook's directory.
func defaultWorkingDir(playbookDir, root string) string {
	for _, dir := range []string{playbookDir, filepath.Dir(playbookDir), root} {
		// Anybody can leave a file in a shared directory such as /tmp, and a configuration can run code.
		if info, err := os.Stat(dir); err == nil && info.Mode()&os.ModeSticky == 0 && configIn(dir) != "" {
			return dir
		}
	}
	return playbookDir
}

// Abs resolves a path as Terraform's file() does. Its directory is free of links, as in the paths that Ansible reports.
func (r *Runner) Abs(path string) string {
	if path == "" {
		return ""
	}
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Root, path)
	}
	path = filepath.Clean(path)
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

// AbsAll is Abs for each path.
func (r *Runner) AbsAll(paths []string) []string {
	var all []string
	for _, path := range paths {
		all = append(all, r.Abs(path))
	}
	return all
}

// GalaxyDir is where requirements are installed.
func (r *Runner) GalaxyDir() string { return filepath.Join(r.DataDir, "galaxy") }

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Missing returns an error for each file or directory that the run needs and that is not there, by attribute.
func (r *Runner) Missing(spec Spec) map[string]error {
	missing := map[string]error{}
	for attribute, paths := range map[string][]string{
		"playbook": {spec.Playbook.Path}, "working_dir": {spec.WorkingDir},
		"var_files": spec.VarFiles, "inventory_files": spec.InventoryFiles,
		"requirements_file": {spec.RequirementsFile}, "vault_password_file": {spec.VaultPasswordFile},
	} {
		for _, path := range paths {
			if _, err := os.Stat(r.Abs(path)); path != "" && os.IsNotExist(err) {
				missing[attribute] = fmt.Errorf("%s: %q does not exist (paths start at %s)", attribute, path, r.Root)
			}
		}
	}
	if r.isCollectionPlaybook(spec.Playbook.Path) {
		delete(missing, "playbook")
	}
	return missing
}
