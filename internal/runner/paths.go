package runner

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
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
	found := Paths{Playbook: r.Abs(spec.Playbook.Path), WorkingDir: r.Root}
	if r.isCollectionPlaybook(spec.Playbook.Path) {
		found.Playbook, found.CollectionPlaybook = "", spec.Playbook.Path
	}
	switch {
	case spec.WorkingDir != "":
		found.WorkingDir = paths.Resolve(r.Abs(spec.WorkingDir))
	case found.Playbook != "":
		found.WorkingDir = defaultWorkingDir(filepath.Dir(found.Playbook), r.Root)
	}
	found.PlaybookDir, found.Config = found.WorkingDir, configIn(found.WorkingDir)
	if found.Playbook != "" {
		found.PlaybookDir = filepath.Dir(found.Playbook)
	}
	if named := r.Abs(spec.Environment["ANSIBLE_CONFIG"]); named != "" {
		found.Config = cmp.Or(configIn(named), named)
	}
	return found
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

// Places returns the directories that give a run's paths their meaning.
func (r *Runner) Places(spec Spec) paths.Places {
	found := r.Paths(spec)
	return paths.Find(r.Root, found.PlaybookDir, found.WorkingDir, r.reached(spec)...)
}

// reached returns what a run's arguments name by relative paths.
func (r *Runner) reached(spec Spec) []string {
	arguments := slices.Concat(
		[]string{spec.Playbook.Path, spec.WorkingDir, spec.RequirementsFile}, spec.VarFiles, spec.InventoryFiles,
		spec.Watch,
	)
	return r.AbsAll(slices.DeleteFunc(arguments, func(argument string) bool { return !paths.IsRelative(argument) }))
}

// Abs returns the path that an argument names.
func (r *Runner) Abs(argument string) string { return paths.Abs(r.Root, argument) }

// AbsAll is Abs for each argument.
func (r *Runner) AbsAll(arguments []string) []string {
	var all []string
	for _, argument := range arguments {
		all = append(all, r.Abs(argument))
	}
	return all
}

// GalaxyDir is where requirements are installed.
func (r *Runner) GalaxyDir() string { return filepath.Join(r.DataDir, "galaxy") }

// Missing returns an error for each file or directory that the run needs and that is not there, by attribute.
func (r *Runner) Missing(spec Spec) map[string]error {
	missing := map[string]error{}
	for attribute, arguments := range map[string][]string{
		"playbook": {spec.Playbook.Path}, "working_dir": {spec.WorkingDir},
		"var_files": spec.VarFiles, "inventory_files": spec.InventoryFiles,
		"requirements_file": {spec.RequirementsFile}, "vault_password_file": {spec.VaultPasswordFile},
	} {
		for _, path := range arguments {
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
