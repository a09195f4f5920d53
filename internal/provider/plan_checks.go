package provider

import (
	"context"
	"os"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge/tfcli"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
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
		diags.AddError("Changed files need a refresh",
			report.List(converge.Paths(changed), 20)+" changed. State holds "+
				"the refresh of an earlier saved plan, which the apply would take for this plan's. Plan without "+
				"-refresh=false.")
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
