package provider

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/tfcli"
)

// The checks add errors and warnings to a plan that is already decided. `destroy` first makes an ordinary plan, which
// it never applies, and whose errors would end it, so that one gets none.

func (r *runResource) checkCreate(ctx context.Context, config *runConfig) diag.Diagnostics {
	cli := tfcli.Current()
	if cli.Destroys {
		return nil
	}
	diags := append(r.checkArguments(config), r.checkRunnable(ctx, config.spec.Run)...)
	if r.strict && !cli.AppliesSavedPlan && !diags.HasError() {
		diags.Append(r.checkSyntax(ctx, config)...)
	}
	return diags
}

func (r *runResource) checkUpdate(
	ctx context.Context, config *runConfig, s converge.Situation, plan converge.Plan, isEdited bool,
) (diags diag.Diagnostics) {
	if s.Call.CLI.Destroys {
		return nil
	}
	if plan.Runs || isEdited {
		diags.Append(r.checkArguments(config)...)
	}
	if plan.Runs || s.Last.Phase() == converge.Adopted {
		diags.Append(r.checkRunnable(ctx, config.spec.Run)...)
	}
	if !s.Call.MayBeFirstPlan() {
		return diags
	}
	diags.Append(warnOfMissingFiles(plan)...)
	if plan.Runs {
		diags.Append(explainRun(s, plan, config)...)
	} else {
		diags.Append(r.checkDrift(s, isEdited)...)
	}
	diags.Append(checkRefresh(s)...)
	if plan.Runs && r.strict && !diags.HasError() {
		diags.Append(r.checkSyntax(ctx, config)...)
	}
	if plan.Runs && config.preview && s.Call.Refreshed && !diags.HasError() {
		diags.Append(r.preview(ctx, s, config, plan.Reasons)...)
	}
	return diags
}

// checkArguments finds at plan what would keep a changed configuration from working.
func (r *runResource) checkArguments(config *runConfig) diag.Diagnostics {
	diags := append(r.checkCredentials(config), r.warnOfWriteOnly(config)...)
	// Patterns that are not known yet may leave enough out.
	if !tfvalue.Known(config.root.Get("ignore_files").Value) {
		return diags
	}
	if failure := r.converger().CheckFileLimit(config.spec); failure != nil {
		diags.AddError(failure.Summary, failure.Detail(""))
	}
	return diags
}

// checkRefresh says what a plan without a refresh cannot do.
func checkRefresh(s converge.Situation) (diags diag.Diagnostics) {
	for _, variable := range []string{converge.RerunVariable, converge.DriftVariable} {
		if !s.Call.Refreshed && os.Getenv(variable) != "" {
			diags.AddWarning(variable+" has no effect", "It needs a refresh. Plan without -refresh=false.")
		}
	}
	if !s.SameFiles || !s.Call.SavesStaleRefresh(s.Refresh) {
		return diags
	}
	if changed := converge.Differing(s.Refresh.Files, s.ChangedNow()); len(changed) > 0 {
		diags.AddError("Changed files need a refresh", report.List(converge.Paths(changed), 20)+" changed. State holds "+
			"the refresh of an earlier saved plan, which the apply would take for this plan's. Plan without -refresh=false.")
	}
	return diags
}

// unknownInputs lists the inputs that hold something unknown, of those that pass a test.
func (c *runConfig) unknownInputs(counts func(name string, input converge.Input) bool) []string {
	return slices.DeleteFunc(c.root.UnknownPlaces(), func(name string) bool {
		input, isInput := converge.Inputs[name]
		return !isInput || !counts(name, input)
	})
}

// neededToLoad are the inputs, besides those that name files, without which a playbook cannot be loaded.
var neededToLoad = []string{"environment", "extra_args", "vault_passwords", "vault_passwords_wo", "vault_password_file", "controller"}

// checkSyntax loads the playbook, as far as its inputs are known.
func (r *runResource) checkSyntax(ctx context.Context, config *runConfig) diag.Diagnostics {
	spec := config.during("read")
	unknown := slices.Concat(r.unknownSettingsBut("ssh"), config.unknownInputs(func(name string, input converge.Input) bool {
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
		return runDiagnostics(result, true, "This was the syntax check, which went without the variables that are known only after apply.")
	}
	return runDiagnostics(result, false, "This was the syntax check, for the provider's strict.")
}

// unknownSettingsBut returns the provider's unknown settings outside a block.
func (e *engine) unknownSettingsBut(block string) []string {
	return slices.DeleteFunc(slices.Clone(e.unknownSettings), func(place string) bool { return strings.HasPrefix(place, block) })
}

func (r *runResource) preview(ctx context.Context, s converge.Situation, config *runConfig, reasons []converge.Reason) diag.Diagnostics {
	name := config.spec.Run.Label()
	if config.unknown.Anything || !r.settingsKnown() {
		return diag.Diagnostics{diag.NewWarningDiagnostic("No preview of "+name, "Some of its inputs are known only after apply.")}
	}
	result := r.converger().Preview(ctx, s.Last, s.Previous, config.during("read"), reasons)
	diags := runDiagnostics(result, true, "This was the preview, in check mode. The real run may still succeed.")
	if result.Failure == nil || len(result.ChangedTasks) > 0 {
		diags.AddWarning("Preview of "+name, result.Preview()+"\n\n  Log: "+result.LogFile)
	}
	return diags
}
