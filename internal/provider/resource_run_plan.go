package provider

import (
	"context"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

// ModifyPlan makes the results unknown if the playbook is to run, and otherwise keeps them.
// Terraform calls it again at apply, where it may turn unknown results into known ones, and never the reverse.
func (r *runResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	defer withBulk(ctx, &req.Config.Raw, &req.Plan.Raw, &req.State.Raw, &resp.Plan.Raw)()
	resp.Plan.Raw = req.Plan.Raw
	if req.Plan.Raw.IsNull() {
		return
	}
	config, diags := decodePlanned(req.Plan, req.Config)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	if req.State.Raw.IsNull() {
		resp.Diagnostics.Append(r.checkChange(ctx, config, true)...)
		return
	}
	prior, record, diags := decodePrior(ctx, req.State, req.Private)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	if !config.spec.DetectDrift {
		record.Drift = nil
	}

	schema, stored := req.Plan.Schema.Type().TerraformType(ctx), tfvalue.Attributes(req.State.Raw)
	planned := map[string]any{}
	for name := range joined(runResults(), resourceResults()) {
		planned[name] = stored[name]
	}
	proposed := tfvalue.With(schema, req.Plan.Raw, planned)
	edited := !tfvalue.Same(proposed, req.State.Raw)
	_, refreshed := r.refreshed.LoadAndDelete(prior.id())
	changedFiles := r.changedFiles(prior, config, record, refreshed, edited)
	reasons := converge.Reasons(record, config.spec.Digests(), changedFiles)
	rerun := len(reasons) > 0 || config.unknown.Any() && record.Phase() == converge.Tracked

	planned = joined(planned, refreshAttributes(nil, nil))
	if rerun {
		for name := range joined(runResults(), attributes{"succeeded_at": nil, "pending_handlers": nil, "handler_notifications": nil}) {
			planned[name] = tfvalue.Unknown{}
		}
	}
	resp.Plan.Raw = tfvalue.With(schema, req.Plan.Raw, planned)

	// Terraform would show an update with nothing in it for a list that has become a tuple. The stored types can
	// stand in only if they did in the plan too, where a value that is the same now may have been unknown.
	retyped := !rerun && !edited && !maps.EqualFunc(tfvalue.Attributes(proposed), stored, func(a, b tftypes.Value) bool { return a.Type().Equal(b.Type()) })
	if r.promise(prior, keepsTypes).make(refreshed, retyped && refreshed); retyped && (refreshed || r.promise(prior, keepsTypes).made()) {
		resp.Plan.Raw = tfvalue.With(schema, req.State.Raw, refreshAttributes(nil, nil))
	}
	r.promise(prior, keepsResults).make(refreshed, !rerun && (!config.spec.NamesSameFiles(prior.spec) || !resp.Plan.Raw.IsFullyKnown()))
	if rerun || edited {
		resp.Diagnostics.Append(r.checkChange(ctx, config, rerun || record.Phase() != converge.Tracked)...)
	}
	if len(changedFiles.Files) > 0 && len(record.ChangedFiles) == 0 && config.spec.NamesSameFiles(prior.spec) {
		resp.Diagnostics.AddWarning("Files have changed", "The playbook runs again because of "+strings.TrimPrefix(converge.Describe(converge.Reasons(converge.Record{Memory: record.Memory}, prior.spec.Digests(), changedFiles)), "changed file ")+".")
	}
	if rerun && refreshed && config.preview && !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(r.preview(ctx, prior, config, record, reasons, req.Config.Raw.IsFullyKnown())...)
	}
}

// changedFiles must find none at apply if it found none for the plan, whatever was edited in between.
func (r *runResource) changedFiles(prior, config *runConfig, record converge.Record, refreshed, edited bool) converge.Findings {
	switch {
	case config.spec.NamesSameFiles(prior.spec) && (refreshed || edited):
		var found converge.Findings
		for _, path := range record.ChangedFiles {
			found.Files = append(found.Files, fingerprint.Change{Path: path})
		}
		return found
	case !refreshed && r.promise(prior, keepsResults).made():
		return converge.Findings{}
	}
	// Refresh looked in the old places, or -refresh=false kept it from looking.
	return r.find(record, config.spec)
}

func (r *runResource) checkChange(ctx context.Context, config *runConfig, runs bool) diag.Diagnostics {
	diags := append(r.checkCredentials(config), r.warnOfWriteOnly(config)...)
	if runs {
		diags.Append(r.checkRunnable(ctx, config.spec.Run)...)
	}
	return diags
}

func (r *runResource) preview(ctx context.Context, prior, config *runConfig, record converge.Record, reasons []converge.Reason, known bool) diag.Diagnostics {
	if !known || !r.settingsKnown() {
		return diag.Diagnostics{diag.NewWarningDiagnostic("No preview of "+config.spec.Run.Label(), "Some of its inputs are known only after apply.")}
	}
	result := r.converger().Preview(ctx, record, prior.spec, config.during("read"), reasons)
	diags := runDiagnostics(result, true, "This was the preview, in check mode. The real run may still succeed.")
	if result.Failure == nil || len(result.ChangedTasks) > 0 {
		diags.Append(previewDiagnostic(config.spec.Run.Label(), result))
	}
	return diags
}
