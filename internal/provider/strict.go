package provider

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// This file is the provider's strict, whose one job is to check a playbook's syntax at plan.

// neededToLoad are the inputs, besides those that name files, without which a playbook cannot be loaded.
var neededToLoad = []string{
	"environment", "extra_args", "vault_passwords", "vault_passwords_wo", "vault_password_file", "controller",
}

// checkSyntax loads the playbook, as far as its inputs are known.
func (r *runResource) checkSyntax(ctx context.Context, config *runConfig) diag.Diagnostics {
	spec := config.during("read")
	unknown := slices.Concat(r.unknownSettingsBut("ssh"),
		config.unknownInputs(func(name string, input converge.Input) bool {
			return input.Effect == converge.NamesFiles || slices.Contains(neededToLoad, name)
		}), slices.Sorted(maps.Keys(r.runner.Missing(spec.Run))))
	if len(unknown) > 0 {
		return diag.Diagnostics{diag.NewWarningDiagnostic("No syntax check of "+spec.Run.Label(),
			"It needs "+report.List(unknown, 6)+", which will be there only at apply.")}
	}
	for _, vars := range []*inventory.Vars{&spec.Run.ExtraVars, &spec.Run.SecretVars, &spec.Run.WriteOnlyVars} {
		*vars = maps.Clone(*vars)
		maps.DeleteFunc(*vars, func(_ string, value any) bool { return !tfvalue.Known(value) })
	}
	result := r.converger().CheckSyntax(ctx, spec)
	// A play's hosts, or the name of a file to import, can come from a variable that is not known yet.
	if config.unknown.Anything && result.Failure != nil && strings.Contains(result.Failure.Cause, "undefined") {
		return runDiagnostics(result, true,
			"This was the syntax check, which went without the variables that are known only after apply.")
	}
	return runDiagnostics(result, false, "This was the syntax check, for the provider's strict.")
}

// unknownSettingsBut returns the provider's unknown settings outside a block.
func (e *shared) unknownSettingsBut(block string) []string {
	return slices.DeleteFunc(slices.Clone(e.unknownSettings), func(place string) bool {
		return strings.HasPrefix(place, block)
	})
}
