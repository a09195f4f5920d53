package provider

import (
	"context"
	"os"
	"path/filepath"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
)

// ModifyPlan makes the results unknown if the playbook is to run, and otherwise keeps them.
// Terraform calls it again at apply, where it may turn unknown results into known ones, and never the reverse.
func (r *runResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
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
	if !config.detectDrift {
		record.Drift = nil
	}

	schema, stored := req.Plan.Schema.Type().TerraformType(ctx), tfvalue.Attributes(req.State.Raw)
	planned := sameInMeaning(req.Plan.Raw, req.State.Raw)
	for name := range joined(runResults(), resourceResults()) {
		planned[name] = stored[name]
	}
	edited := !tfvalue.With(schema, req.Plan.Raw, planned).Equal(req.State.Raw)
	_, refreshed := r.refreshed.LoadAndDelete(prior.id())
	changedFiles := r.changedFiles(prior, config, record, refreshed, edited)
	reasons := converge.Reasons(record, config.Inputs(), changedFiles)
	rerun := len(reasons) > 0 || config.undecided && record.Memory.Version != 0

	planned = joined(planned, findings(nil, nil))
	if rerun {
		for name := range joined(runResults(), attributes{"succeeded_at": nil}) {
			planned[name] = tfvalue.Unknown{}
		}
	}
	resp.Plan.Raw = tfvalue.With(schema, req.Plan.Raw, planned)

	if promise := r.promise(prior); !rerun && (!config.SamePlaces(prior.Spec) || !resp.Plan.Raw.IsFullyKnown()) {
		promise.give()
	} else if refreshed {
		promise.withdraw()
	}
	if rerun || edited {
		resp.Diagnostics.Append(r.checkChange(ctx, config, rerun || record.Memory.Version == 0)...)
	}
	if len(changedFiles) > 0 && len(record.ChangedFiles) == 0 && config.SamePlaces(prior.Spec) {
		resp.Diagnostics.AddWarning("Files have changed", "The playbook runs again because of "+report.List(changedFiles, 20)+".")
	}
	if rerun && refreshed && config.preview && !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(r.preview(ctx, config, record, reasons, req.Config.Raw.IsFullyKnown())...)
	}
}

// changedFiles must find none at apply if it found none for the plan, whatever was edited in between.
func (r *runResource) changedFiles(prior, config *runConfig, record converge.Record, refreshed, edited bool) []string {
	switch {
	case config.SamePlaces(prior.Spec) && (refreshed || edited):
		return record.ChangedFiles
	case !refreshed && r.promise(prior).given():
		return nil
	}
	// Refresh looked in the old places, or -refresh=false kept it from looking.
	return r.ChangedFiles(record, config.Spec)
}

// promise is a file which says that the last plan kept a resource's results, though state alone does not show why.
// Nothing else that a provider learns during a plan reaches it at apply.
type promise string

func (r *runResource) promise(prior *runConfig) promise {
	return promise(filepath.Join(r.DataDir, "planned", filepath.Base(prior.id())))
}

func (p promise) give() {
	if os.MkdirAll(filepath.Dir(string(p)), 0o755) == nil {
		_ = os.WriteFile(string(p), nil, 0o644) // It matters only if a file is edited before the apply.
	}
}

func (p promise) given() bool {
	_, err := os.Stat(string(p))
	return err == nil
}

func (p promise) withdraw() { _ = os.Remove(string(p)) } // There seldom is one.

// sameInMeaning returns the stored value of each attribute that differs from the planned one in type alone,
// as a list does from a tuple. Terraform would show an update with nothing in it.
func sameInMeaning(plan, state tftypes.Value) map[string]any {
	same, stored := map[string]any{}, tfvalue.Attributes(state)
	for name, planned := range tfvalue.Attributes(plan) {
		if !planned.Type().Equal(stored[name].Type()) && reflect.DeepEqual(tfvalue.Decode(planned), tfvalue.Decode(stored[name])) {
			same[name] = stored[name]
		}
	}
	return same
}

func (r *runResource) checkChange(ctx context.Context, config *runConfig, runs bool) diag.Diagnostics {
	diags := append(r.checkCredentials(config), r.warnOfWriteOnly(config)...)
	if runs {
		diags.Append(r.checkRunnable(ctx, config)...)
	}
	return diags
}

func (r *runResource) preview(ctx context.Context, config *runConfig, record converge.Record, reasons []converge.Reason, known bool) diag.Diagnostics {
	if !known || !r.settled {
		return diag.Diagnostics{diag.NewWarningDiagnostic("No preview of "+config.Label(), "Some of its inputs are known only after apply.")}
	}
	result := r.Rehearse(ctx, record, config.during("read"), reasons, true)
	diags := explain(ctx, result.Warnings, result.Failure, true, "This was the preview, in check mode. The real run may still succeed.")
	if result.Failure == nil || len(result.ChangedTasks) > 0 {
		diags.Append(explainPreview(config.Label(), result))
	}
	return diags
}
