package converge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

const filesNotTracked = "Playbook has too many files"

// ChangedFiles lists the files that differ from those of the last run, whatever ignore_files says.
func (c Converger) ChangedFiles(last Record, spec Spec) []fingerprint.Change {
	if last.Phase() != Tracked {
		return nil
	}
	layout := c.layout(spec)
	layout.Ignore = nil
	var changes []fingerprint.Change
	for _, path := range last.Memory.Files.Changed(layout) {
		changes = append(changes, fingerprint.Change{Path: path})
	}
	return changes
}

// NotIgnored leaves out the changes that ignore_files matches.
func (c Converger) NotIgnored(changes []fingerprint.Change, spec Spec) []fingerprint.Change {
	layout := fingerprint.Layout{Ignore: c.Runner.AbsAll(spec.IgnoreFiles)}
	return slices.DeleteFunc(slices.Clone(changes), func(change fingerprint.Change) bool {
		return layout.Ignores(c.Runner.Abs(change.Path))
	})
}

// trackFiles is called before a run. The function that it returns gives the files to remember after it.
func (c Converger) trackFiles(last Record, spec Spec, selected selection) func(runner.Result) (fingerprint.Files, error) {
	layout, run := c.layout(spec), spec.Run
	before := fingerprint.Before(layout)
	return func(result runner.Result) (fingerprint.Files, error) {
		earlier := last.Memory.Files
		narrowed := selected.partial() || len(run.Options.Tags)+len(run.Options.SkipTags)+len(run.Limit) > 0
		if !narrowed && result.Failure == nil && len(result.Due) == 0 {
			earlier = earlier.Products()
		}
		return before.After(layout, result.Files, earlier, selected.partial())
	}
}

// keepFiles returns the files to remember after an update that runs nothing.
func (c Converger) keepFiles(last Record, spec Spec) fingerprint.Files {
	return last.Memory.Files.Rebased(c.layout(spec))
}

func (c Converger) layout(spec Spec) fingerprint.Layout {
	r, run := c.Runner, spec.Run
	paths, ssh := r.Paths(run), run.SSH.Over(r.SSH)
	excluded := append(r.AbsAll([]string{r.GalaxyDir(), ssh.PrivateKeyFile, ssh.Bastion.PrivateKeyFile}), r.PasswordFiles(run)...)
	layout := fingerprint.Layout{
		Root: r.Root, LogDir: r.Abs(r.LogDir),
		Anchor: paths.PlaybookDir, WorkingDir: paths.WorkingDir, Content: cmp.Or(run.Playbook.Content, paths.CollectionPlaybook),
		Watch: r.AbsAll(spec.Watch), Ignore: r.AbsAll(spec.IgnoreFiles), Named: map[string]string{},
		Excluded: slices.DeleteFunc(excluded, func(path string) bool { return path == "" }),
	}
	name := func(input, path string) {
		if path != "" {
			layout.Named[input] = path
		}
	}
	name("playbook", paths.Playbook)
	name("ansible.cfg", paths.Config)
	name("requirements_file", r.Abs(run.RequirementsFile))
	for i, path := range run.VarFiles {
		name(fmt.Sprintf("var_files[%d]", i), r.Abs(path))
	}
	for i, path := range run.InventoryFiles {
		layout.Inventories = append(layout.Inventories, fmt.Sprintf("inventory_files[%d]", i))
		name(layout.Inventories[i], r.Abs(path))
	}
	return layout
}
