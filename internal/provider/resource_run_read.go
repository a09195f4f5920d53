package provider

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge/tfcli"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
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
	// When a run is planned anyway, check mode would only report its changes as drift.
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
	setState(ctx, &resp.State, prior.here, joined(prior.postponed,
		refreshAttributes(record.ChangedFiles, record.Drift)))
	resp.Diagnostics.Append(savePostponed(ctx, resp.Private, nil)...)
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
