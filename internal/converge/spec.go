package converge

import (
	"fmt"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// Spec is a resource's configuration.
type Spec struct {
	runner.Spec
	Triggers                       any
	WriteOnlyVersion               any
	Watch, IgnoreFiles, IgnoreVars []string
	// ChangedHostsOnly keeps a run to the hosts that need it.
	ChangedHostsOnly         bool
	OnDestroy, OnHostRemoved *Teardown
}

// Teardown is a playbook for hosts that are going.
type Teardown struct {
	Playbook runner.Playbook
	// Continue makes its failure a warning.
	Continue bool
}

// Converger brings resources' hosts to their configuration.
type Converger struct{ *runner.Runner }

// Inputs digests the inputs that rerun, but for files. Write-only values are not among them.
func (s Spec) Inputs() fingerprint.Set {
	set := fingerprint.NewSet(s.Inventory, s.IgnoreVars)
	set.AddVars("extra_vars", s.ExtraVars)
	set.AddVars("secret_vars", s.SecretVars)
	set.AddUnordered("tags", s.Tags)
	set.AddUnordered("skip_tags", s.SkipTags)
	for name, value := range map[string]any{
		"inventory": s.InventoryTexts, "use_configured_inventory": s.UseConfiguredInventory, "limit": s.Limit,
		"secret_vars_wo_version": s.WriteOnlyVersion, "become": s.Become, "become_user": s.BecomeUser,
		"become_method": s.BecomeMethod, "environment": s.Environment, "extra_args": s.ExtraArgs,
	} {
		set.Add(name, value)
	}
	// As a trigger, false and "" differ from null, but an empty list or map does not.
	switch triggers := s.Triggers.(type) {
	case nil, []any, map[string]any:
		set.Add("triggers", triggers)
	default:
		set.Add("triggers", &triggers)
	}
	return set
}

// SamePlaces tells whether two specs name the same files, so that what changed for one has for the other.
func (s Spec) SamePlaces(other Spec) bool {
	return s.Playbook == other.Playbook && s.WorkingDir == other.WorkingDir && s.RequirementsFile == other.RequirementsFile &&
		slices.Equal(s.VarFiles, other.VarFiles) && slices.Equal(s.InventoryFiles, other.InventoryFiles) &&
		slices.Equal(s.Watch, other.Watch) && slices.Equal(s.IgnoreFiles, other.IgnoreFiles)
}

// ChangedFiles lists the files that differ from those of the last run.
func (c Converger) ChangedFiles(last Record, spec Spec) []string {
	if last.Memory.Version == 0 {
		return nil
	}
	return last.Memory.Files.Changed(c.layout(spec))
}

func (c Converger) layout(spec Spec) fingerprint.Layout {
	places, ssh := c.Locate(spec.Spec), spec.SSH.Over(c.SSH)
	layout := fingerprint.Layout{
		Root: c.Root, LogDir: c.Abs(c.LogDir),
		Anchor: places.PlaybookDir, WorkingDir: places.WorkingDir, Content: spec.Playbook.Content,
		Watch: c.AbsAll(spec.Watch), Ignore: c.AbsAll(spec.IgnoreFiles), Named: map[string]string{},
		Excluded: slices.DeleteFunc(c.AbsAll([]string{c.GalaxyDir(), spec.VaultPasswordFile, ssh.PrivateKeyFile, ssh.Bastion.PrivateKeyFile}),
			func(path string) bool { return path == "" }),
	}
	name := func(input, path string) {
		if path != "" {
			layout.Named[input] = path
		}
	}
	name("playbook", places.Playbook)
	name("ansible.cfg", places.Config)
	name("requirements_file", c.Abs(spec.RequirementsFile))
	for i, path := range spec.VarFiles {
		name(fmt.Sprintf("var_files[%d]", i), c.Abs(path))
	}
	for i, path := range spec.InventoryFiles {
		layout.Inventories = append(layout.Inventories, fmt.Sprintf("inventory_files[%d]", i))
		name(layout.Inventories[i], c.Abs(path))
	}
	return layout
}
