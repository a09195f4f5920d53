package converge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

const filesNotTracked = "Playbook has too many files"

// ChangedFiles lists the files and environment variables that differ from those of the last run, ignored or not.
// previous is the configuration that state holds.
func (c Converger) ChangedFiles(last Record, previous, spec Spec) []track.Change {
	if last.Phase() != Tracked {
		return nil
	}
	return c.markTies(last.Memory.Files.Changed(c.layout(last, previous, spec)))
}

// NotIgnored leaves out the changes that ignore_files or ignore_vars matches.
func (c Converger) NotIgnored(changes []track.Change, spec Spec) []track.Change {
	if len(changes) == 0 {
		return nil
	}
	return track.NotIgnored(changes, track.Layout{
		Places: c.Runner.Places(spec.Run), Ignore: c.Runner.AbsAll(spec.IgnoreFiles),
		Environment: track.Environment{Ignored: spec.IgnoreVars},
	})
}

// CheckFileLimit finds at plan that the arguments name more files than a run may depend on.
func (c Converger) CheckFileLimit(spec Spec) *report.Failure {
	return tooManyFiles(track.CheckLimit(c.layout(Record{}, spec, spec)))
}

func tooManyFiles(err error) *report.Failure {
	if err == nil {
		return nil
	}
	return &report.Failure{Summary: filesNotTracked, Cause: err.Error()}
}

// Converted returns the record with its files in today's format. spec is the configuration that state holds.
func (c Converger) Converted(last Record, spec Spec) Record {
	last.Memory.Files = last.Memory.Files.Converted(func() track.Layout { return c.layout(last, spec, spec) })
	return last
}

// MissingFilesAdvice says what to do if some of the reasons are files that are gone. Otherwise it is empty.
func MissingFilesAdvice(reasons []Reason) string {
	var missing []string
	for _, reason := range reasons {
		if reason.Why == track.WhyMissing {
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
	reasons = slices.DeleteFunc(slices.Clone(reasons), func(r Reason) bool {
		return !lookedFor[c.Runner.Abs(r.Subject)]
	})
	if advice := MissingFilesAdvice(reasons); advice != "" {
		result.Failure.Aftermath = strings.TrimSpace(advice + " " + result.Failure.Aftermath)
	}
}

// fileUses returns what a run has to say about its files.
func (c Converger) fileUses(spec Spec, selected selection, result runner.Result) track.Run {
	run := spec.Run
	isTagged := len(run.Options.Tags)+len(run.Options.SkipTags)+len(c.environment(spec).Tags) > 0
	uses := track.Run{
		Uses: result.Files, Failed: result.Failure != nil,
		Partial: isTagged || len(run.Limit) > 0 || len(result.Unfinished) > 0 || selected.partial(),
	}
	if selected.mode != NewHosts { // There, no change waits for the hosts that were left out.
		uses.SkippedHosts = slices.Collect(maps.Keys(selected.skip))
	}
	return uses
}

func (c Converger) environment(spec Spec) track.Environment {
	env := track.Environment{
		Inherited: c.Runner.InheritedEnvironment(spec.Run), Set: c.Runner.Environment.With(spec.Run.Environment),
		Tags: job.Env{},
	}
	// An argument replaces its variable.
	all, options := env.Inherited.With(env.Set), spec.Run.Options
	for name, argument := range map[string][]string{
		job.TagsVariable: options.Tags, job.SkipTagsVariable: options.SkipTags,
	} {
		if len(argument) == 0 && all[name] != "" {
			env.Tags[name] = all[name]
		}
	}
	return env
}

func (c Converger) layout(last Record, previous, spec Spec) track.Layout {
	r, run := c.Runner, spec.Run
	found, ssh := r.Paths(run), run.SSH.Over(r.SSH)
	excluded := append(r.AbsAll([]string{r.DataDir, r.CacheDir, ssh.PrivateKeyFile, ssh.Bastion.PrivateKeyFile}),
		r.PasswordFiles(run)...)
	layout := track.Layout{
		Places: r.Places(run), LogDir: r.Abs(r.LogDir), ID: last.ID, Environment: c.environment(spec),
		Content: cmp.Or(run.Playbook.Content, found.CollectionPlaybook),
		Watch:   r.AbsAll(spec.Watch), Ignore: r.AbsAll(spec.IgnoreFiles), InputPaths: map[string]string{},
		WatchIsNew: !c.SameFiles(previous, spec) || !slices.Equal(r.AbsAll(previous.Watch), r.AbsAll(spec.Watch)),
		Excluded:   slices.DeleteFunc(excluded, func(path string) bool { return path == "" }),
		// These are the values that can be write-only, or that come from the provider block.
		Secrets: slices.Concat(
			r.WriteOnlyValues(run), run.SSH.Secrets(), r.SSH.Secrets(),
			slices.Collect(maps.Values(run.VaultPasswords)), slices.Collect(maps.Values(r.VaultPasswords)),
		),
	}
	name := func(input, path string) {
		if path != "" {
			layout.InputPaths[input] = path
		}
	}
	name("playbook", found.Playbook)
	name("ansible.cfg", found.Config)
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
