package converge

import (
	"cmp"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/launch"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/fingerprint"
)

// Effect is what a change to an input does.
type Effect int

// The effects.
const (
	// NoRerun inputs take effect at the next run that something else causes.
	NoRerun Effect = iota
	// Reruns inputs run the playbook again when their value changes.
	Reruns
	// NamesFiles inputs run it again if the files that they lead to differ in content.
	NamesFiles
	// SelectsChanges inputs rerun nothing by themselves, but say which other changes count.
	SelectsChanges
)

// Input says whether an attribute or a block of ansible_run reruns the playbook.
type Input struct {
	Effect Effect
	// With Reruns, either value is digested whole, or add digests the input.
	value func(Spec) any
	add   func(fingerprint.Set, string, Spec)
	// With NamesFiles, paths returns those that the input names.
	paths func(Spec) []string
}

func reruns(value func(Spec) any) Input          { return Input{Effect: Reruns, value: value} }
func namesFiles(paths func(Spec) []string) Input { return Input{Effect: NamesFiles, paths: paths} }

// declaresHosts inputs are merged into one inventory, which fingerprint.NewSet digests field by field.
var declaresHosts = Input{Effect: Reruns, add: func(fingerprint.Set, string, Spec) {}}

// Inputs has a row for each input of the resource ansible_run. It is the one place that says what reruns: the decoding
// and the digests are derived from it, and tests compare it with the schema and with the table in the guide.
// The names of the inputs that rerun are keys of digests, and so part of the state format.
var Inputs = map[string]Input{
	"host": declaresHosts, "hosts": declaresHosts, "group": declaresHosts,
	"host_vars": declaresHosts, "group_vars": declaresHosts,
	"inventory":                reruns(func(s Spec) any { return s.Run.InventoryTexts }),
	"use_configured_inventory": reruns(func(s Spec) any { return s.Run.UseConfiguredInventory }),
	"limit":                    reruns(func(s Spec) any { return s.Run.Limit }),
	"become":                   reruns(func(s Spec) any { return s.Run.Options.Become }),
	"become_user":              reruns(func(s Spec) any { return s.Run.Options.BecomeUser }),
	"become_method":            reruns(func(s Spec) any { return s.Run.Options.BecomeMethod }),
	"environment":              reruns(func(s Spec) any { return s.Run.Environment }),
	"extra_args":               reruns(func(s Spec) any { return s.Run.Options.ExtraArgs }),
	"secret_vars_wo_version":   reruns(func(s Spec) any { return s.WriteOnlyVersion }),
	"triggers":                 reruns(triggers),
	"controller":               reruns(image),
	"output_files":             reruns(func(s Spec) any { return s.Run.OutputFiles }),
	"extra_vars": {Effect: Reruns, add: func(set fingerprint.Set, name string, s Spec) {
		set.AddVars(name, s.Run.ExtraVars)
	}},
	"secret_vars": {Effect: Reruns, add: func(set fingerprint.Set, name string, s Spec) {
		set.AddVars(name, s.Run.SecretVars)
	}},
	"tags": {Effect: Reruns, add: func(set fingerprint.Set, name string, s Spec) {
		set.AddUnordered(name, s.Run.Options.Tags)
	}},
	"skip_tags": {Effect: Reruns, add: func(set fingerprint.Set, name string, s Spec) {
		set.AddUnordered(name, s.Run.Options.SkipTags)
	}},

	"playbook":          namesFiles(func(s Spec) []string { return []string{s.Run.Playbook.Path} }),
	"playbook_content":  namesFiles(func(Spec) []string { return nil }), // It is digested as the playbook's file is.
	"working_dir":       namesFiles(func(s Spec) []string { return []string{s.Run.WorkingDir} }),
	"var_files":         namesFiles(func(s Spec) []string { return s.Run.VarFiles }),
	"inventory_files":   namesFiles(func(s Spec) []string { return s.Run.InventoryFiles }),
	"requirements_file": namesFiles(func(s Spec) []string { return []string{s.Run.RequirementsFile} }),

	"watch": {Effect: SelectsChanges}, "ignore_files": {Effect: SelectsChanges},
	"ignore_vars": {Effect: SelectsChanges}, "detect_drift": {Effect: SelectsChanges},

	"name": {}, "ssh": {}, "timeouts": {}, "on_destroy": {}, "on_host_removed": {},
	"secret_vars_wo": {}, "vault_passwords": {}, "vault_passwords_wo": {}, "vault_password_file": {},
	"forks": {}, "slices": {}, "verbosity": {}, "diff_mode": {}, "force_handlers": {},
	"on_failure": {}, "on_unreachable": {}, "retries": {}, "retry_delay": {}, "allow_no_hosts": {},
	"preview": {}, "stable_outputs": {}, "record_results": {},
	// Under "new", hosts miss changes, so leaving that value reruns.
	"rerun_hosts": {add: func(set fingerprint.Set, name string, s Spec) { set.Add(name, s.RerunHosts == NewHosts) }},
}

// image returns the one attribute of a controller block that reruns.
func image(s Spec) any {
	return cmp.Or(s.Run.Controller, &launch.Block{}).Image
}

// triggers returns the triggers to digest. False and "" differ from null, but an empty list or map does not.
func triggers(s Spec) any {
	switch value := s.Triggers.(type) {
	case nil, []any, map[string]any:
		return value
	default:
		return &value
	}
}

// Digests digests the inputs whose effect is Reruns.
func (s Spec) Digests() fingerprint.Set {
	set := fingerprint.NewSet(s.Run.Inventory, s.IgnoreVars)
	for name, input := range Inputs {
		if input.add != nil {
			input.add(set, name, s)
		} else if input.Effect == Reruns {
			set.Add(name, input.value(s))
		}
	}
	return set
}

// SameFiles tells whether the inputs whose effect is NamesFiles lead to the same paths in two specs.
func (c Converger) SameFiles(a, b Spec) bool {
	for _, input := range Inputs {
		if input.Effect == NamesFiles &&
			!slices.Equal(c.Runner.AbsAll(input.paths(a)), c.Runner.AbsAll(input.paths(b))) {
			return false
		}
	}
	return true
}
