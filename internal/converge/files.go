package converge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

const filesNotTracked = "Playbook has too many files"

// ChangedFiles lists the files that differ from those of the last run, whatever ignore_files says.
func (c Converger) ChangedFiles(last Record, spec Spec) []fingerprint.Change {
	if last.Phase() != Tracked {
		return nil
	}
	return last.Memory.Files.Changed(c.layout(spec))
}

// NotIgnored leaves out the changes that ignore_files matches.
func (c Converger) NotIgnored(changes []fingerprint.Change, spec Spec) []fingerprint.Change {
	return fingerprint.NotIgnored(changes, fingerprint.Layout{Root: c.Runner.Root, Ignore: c.Runner.AbsAll(spec.IgnoreFiles)})
}

// MissingFilesAdvice says what to do if some of the reasons are files that are gone. Otherwise it is empty.
func MissingFilesAdvice(reasons []Reason) string {
	var missing []string
	for _, reason := range reasons {
		if reason.Why == fingerprint.WhyMissing {
			missing = append(missing, reason.Subject)
		}
	}
	if len(missing) == 0 {
		return ""
	}
	return "An earlier run used " + report.List(missing, 10) + ", which this checkout lacks. If a provisioner wrote " +
		"such a file only once, pass its content as a value instead, in extra_vars or secret_vars. Or add it to " +
		"ignore_files, so that its absence plans no run."
}

// explainMissingFiles adds that advice to the failure of a run that looked for such files.
func (c Converger) explainMissingFiles(result runner.Result, reasons []Reason) {
	if result.Failure == nil {
		return
	}
	lookedFor := map[string]bool{}
	for _, use := range result.Files {
		lookedFor[use.Path] = lookedFor[use.Path] || use.Missing()
	}
	reasons = slices.DeleteFunc(slices.Clone(reasons), func(r Reason) bool { return !lookedFor[c.Runner.Abs(r.Subject)] })
	if advice := MissingFilesAdvice(reasons); advice != "" {
		result.Failure.Aftermath = strings.TrimSpace(advice + " " + result.Failure.Aftermath)
	}
}

// trackFiles is called before a run. The function that it returns gives the files to remember after it.
func (c Converger) trackFiles(last Record, spec Spec, selected selection) func(runner.Result) (fingerprint.Files, error) {
	layout, run := c.layout(spec), spec.Run
	before := fingerprint.Before(layout)
	return func(result runner.Result) (fingerprint.Files, error) {
		return before.After(layout, fingerprint.Run{
			Uses: result.Files, Failed: result.Failure != nil, SkippedHosts: slices.Collect(maps.Keys(selected.skip)),
			Partial: len(run.Options.Tags)+len(run.Options.SkipTags)+len(run.Limit)+len(result.Due) > 0,
		}, last.Memory.Files)
	}
}

// keepFiles returns the files to remember after an update that runs nothing.
func (c Converger) keepFiles(last Record, spec Spec) fingerprint.Files {
	return last.Memory.Files.Rebased(c.layout(spec))
}

func (c Converger) layout(spec Spec) fingerprint.Layout {
	r, run := c.Runner, spec.Run
	paths, ssh := r.Paths(run), run.SSH.Over(r.SSH)
	excluded := append(r.AbsAll([]string{r.DataDir, r.CacheDir, ssh.PrivateKeyFile, ssh.Bastion.PrivateKeyFile}), r.PasswordFiles(run)...)
	layout := fingerprint.Layout{
		Root: r.Root, LogDir: r.Abs(r.LogDir),
		PlaybookDir: paths.PlaybookDir, WorkingDir: paths.WorkingDir,
		Content: cmp.Or(run.Playbook.Content, paths.CollectionPlaybook),
		Watch:   r.AbsAll(spec.Watch), Ignore: r.AbsAll(spec.IgnoreFiles), InputPaths: map[string]string{},
		Excluded: slices.DeleteFunc(excluded, func(path string) bool { return path == "" }),
		// These are the values that can be write-only, or that come from the provider block.
		Secrets: slices.Concat(
			inventory.Texts(run.WriteOnlyVars), inventory.Texts(r.SecretVars), run.SSH.Secrets(), r.SSH.Secrets(),
			slices.Collect(maps.Values(run.VaultPasswords)), slices.Collect(maps.Values(r.VaultPasswords)),
		),
	}
	name := func(input, path string) {
		if path != "" {
			layout.InputPaths[input] = path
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
