package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// detectDrift only warns of a check that failed, since a refresh cannot see whether the plan repairs or removes the
// run.
func (r *runResource) detectDrift(
	ctx context.Context, record converge.Record, spec converge.Spec,
) (map[string][]string, *report.Failure, diag.Diagnostics) {
	if !r.settingsKnown() {
		return nil, nil, noCheckForDrift(spec, "Some of the provider's settings are known only after apply.")
	}
	drift, result := r.converger().DetectDrift(ctx, record, spec)
	return drift, result.Failure, runDiagnostics(result, true, "This was the check for drift.")
}

func noCheckForDrift(spec converge.Spec, why string) diag.Diagnostics {
	return diag.Diagnostics{diag.NewWarningDiagnostic("No check for drift of "+spec.Run.Label(), why)}
}

// checkDrift keeps a plan that changes nothing from passing for one that found no drift.
func (r *runResource) checkDrift(s converge.Situation, isEdited bool) diag.Diagnostics {
	if s.Spec.DetectDrift && !s.Previous.DetectDrift {
		return noCheckForDrift(s.Spec,
			"This plan turns detect_drift on. The first check is in the plan after its apply.")
	}
	stored, _ := r.refreshed.Load(s.Last.ID)
	failure, _ := stored.(*report.Failure)
	// Terraform asks for this plan even if it is going to replace the resource.
	if failure == nil || isEdited || s.Call.CLI.Replaces {
		return nil
	}
	return diag.Diagnostics{diag.NewErrorDiagnostic("Check for drift could not finish", failure.Detail(
		"Make the playbook work in check mode: give a task that only reads `check_mode: false`,\n"+
			"and skip one that cannot work with `when: not ansible_check_mode`. Or do not check this run."))}
}
