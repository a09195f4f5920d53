package provider

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/tfcli"
)

// Read finds what has changed outside the configuration, and stores it for the plan and the apply.
func (r *runResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	defer withBulk(ctx, nil, nil, &req.State.Raw, &resp.State.Raw)()
	prior, diags := r.decodePrior(ctx, req.State, req.Private)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	c, record := r.converger(), prior.record
	refresh := converge.Refresh{ForSavedPlan: tfcli.Current().SavesPlan}
	refresh.Files = c.ChangedFiles(record, prior.spec, prior.spec)
	refresh.Requested = isRequested(converge.RerunVariable, prior, &resp.Diagnostics)
	refresh.DriftRequested = isRequested(converge.DriftVariable, prior, &resp.Diagnostics)
	resp.Diagnostics.Append(savePrivate(ctx, resp.Private, refreshKey, refresh.Encode)...)

	found := converge.Findings{Files: c.NotIgnored(refresh.Files, prior.spec), Requested: refresh.Requested}
	record.Drift = nil
	reasons := prior.spec.Reasons(c.FollowHosts(record, prior.spec, prior.spec), prior.spec.Digests(), found)
	record.ChangedFiles = converge.ChangedFilesIn(reasons)
	// When a run is due anyway, check mode would only report its changes as drift.
	var driftFailure *report.Failure
	wantsCheck := (prior.spec.DetectDrift || refresh.DriftRequested) && record.Phase() == converge.Tracked
	if wantsCheck && !tfcli.Current().Destroys && len(reasons) == 0 {
		record.Drift, driftFailure, diags = r.detectDrift(ctx, record, prior.during("read"))
		resp.Diagnostics.Append(diags...)
	}
	r.refreshed.Store(record.ID, driftFailure)
	if err := c.WriteReplay(ctx, record, prior.spec); err != nil {
		resp.Diagnostics.AddWarning(runner.ReplayNotWritten, tfvalue.Sentence(err))
	}
	setState(ctx, &resp.State, prior.here, joined(prior.held, refreshAttributes(record.ChangedFiles, record.Drift)))
	resp.Diagnostics.Append(saveHeld(ctx, resp.Private, nil)...)
	if record.Phase() == converge.Tracked {
		record.Memory.Anchors = r.anchor(prior.spec, prior.here, prior.here)
		resp.Diagnostics.Append(savePrivate(ctx, resp.Private, memoryKey, record.Memory.Encode)...)
	}
}

// isRequested tells whether an environment variable names a run. The provider cannot know that the variable names none
// at all, so each run that it does not name says so. The name is in the summary, or Terraform would show only one of
// the warnings.
func isRequested(variable string, prior priorRun, diags *diag.Diagnostics) bool {
	value, name := strings.TrimSpace(os.Getenv(variable)), prior.spec.Run.Label()
	switch {
	case converge.Lists(value, name, prior.record.ID):
		return true
	case converge.Lists(value, converge.AllRuns):
		// Such a playbook has often locked out the user that a check would log in as.
		return variable != converge.DriftVariable || prior.spec.RerunHosts != converge.NewHosts
	case value != "":
		diags.AddWarning(fmt.Sprintf("%s does not name %q", variable, name), fmt.Sprintf(
			"The variable is %q. It takes the name or the id of each run, which for this one are %q and %q, "+
				"and not its Terraform address.", value, name, prior.record.ID))
	}
	return false
}

// detectDrift only warns of a check that failed, since a refresh cannot see whether the plan repairs or removes the run.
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
		return noCheckForDrift(s.Spec, "This plan turns detect_drift on. The first check is in the plan after its apply.")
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
