package provider

import (
	"context"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/tfcli"
)

// ModifyPlan asks converge.Decide whether the playbook is to run, and makes the results unknown if so.
// Terraform calls it for the plan, and again at apply.
func (r *runResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	defer withBulk(ctx, &req.Config.Raw, &req.Plan.Raw, &req.State.Raw, &resp.Plan.Raw)()
	resp.Plan.Raw = req.Plan.Raw
	if req.Plan.Raw.IsNull() {
		return
	}
	schema, cli := req.Plan.Schema.Type().TerraformType(ctx), tfcli.Current()
	inputs := req.Plan.Raw
	if !req.State.Raw.IsNull() {
		// The framework has made the results unknown if any input differs.
		inputs = tfvalue.With(schema, inputs, storedResults(req.State.Raw))
	}
	config, diags := decodeRun(withWriteOnly(tfvalue.Decode(inputs), tfvalue.Decode(req.Config.Raw)))
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	if req.State.Raw.IsNull() {
		plan := converge.Decide(converge.Situation{Spec: config.spec, Unknown: config.unknown})
		resp.Plan.Raw = tfvalue.With(schema, inputs, map[string]any{"planned_run": orUnknown(plan.PlannedRun)})
		resp.Diagnostics.Append(r.checkChange(ctx, config, true, !cli.AppliesSavedPlan)...)
		return
	}
	prior, diags := decodePrior(ctx, req.State, req.Private)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}

	// Only a plan refreshes. Without a refresh, `terraform apply` gives no sign of which of its two calls this is.
	_, refreshed := r.refreshed.LoadAndDelete(prior.id())
	forPlan := refreshed || cli.Command == "plan"
	mayBeForPlan := forPlan || cli.NoRefresh && !cli.AppliesSavedPlan
	c := r.converger()
	situation := converge.Situation{
		Last: prior.recordFor(config), Previous: prior.spec, Spec: config.spec, Unknown: config.unknown,
		Edited: !inputs.IsFullyKnown() || !mayBeSame(inputs, req.State.Raw), SameFiles: c.SameFiles(prior.spec, config.spec),
		ChangedNow: func() []fingerprint.Change {
			return c.NotIgnored(c.ChangedFiles(prior.record, config.spec), config.spec)
		},
		PlanSaw: func(changes []fingerprint.Change) bool {
			return forPlan || !cli.AppliesSavedPlan && c.OlderThan(changes, cli.Started)
		},
	}
	if refreshed || prior.refresh.Counts(cli) {
		situation.Refresh = &converge.Findings{Files: c.NotIgnored(prior.refresh.Files, config.spec), Requested: prior.refresh.Requested}
	}
	plan := converge.Decide(situation)
	resp.Plan.Raw = tfvalue.With(schema, inputs,
		joined(storedTypes(ctx, schema, inputs, req.State.Raw), plannedResults(plan, req.State.Raw, config)))

	if plan.Runs || situation.Edited {
		resp.Diagnostics.Append(r.checkChange(ctx, config, plan.Runs || prior.record.Phase() == converge.Adopted, plan.Runs && mayBeForPlan)...)
	}
	if !mayBeForPlan {
		return
	}
	resp.Diagnostics.Append(warnOfReasons(plan, config)...)
	if !refreshed && os.Getenv(converge.RerunVariable) != "" {
		resp.Diagnostics.AddWarning("TF_ANSIBLE_RERUN has no effect", "It needs a refresh. Plan without -refresh=false.")
	}
	if !refreshed && situation.Refresh != nil && !plan.Runs && !situation.Edited {
		if changed := changedPaths(situation.ChangedNow()); len(changed) > 0 {
			resp.Diagnostics.AddError("Changed files need a refresh", report.List(changed, 20)+" changed. State holds the refresh of an "+
				"earlier saved plan, which the apply would take for this plan's, and so run nothing. Plan without -refresh=false.")
		}
	}
	if plan.Runs && refreshed && config.preview && !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(r.preview(ctx, prior, config, plan.Reasons)...)
	}
}

// storedResults returns the computed attributes as state has them.
func storedResults(state tftypes.Value) map[string]any {
	stored, results := tfvalue.Attributes(state), map[string]any{}
	for name := range joined(runResults(), resourceResults()) {
		results[name] = stored[name]
	}
	return results
}

// keptResults returns the computed attributes after an update that runs nothing.
func keptResults(state tftypes.Value, config *runConfig) map[string]any {
	results := joined(storedResults(state), refreshAttributes(nil, nil))
	if config.spec.RecordFailedOnly {
		stored := loadRecord(tfvalue.Read(tfvalue.Decode(state)))
		results["results"] = hostResultsAttribute(converge.FailedOnly(stored.Results))
	}
	return results
}

// plannedResults returns the computed attributes for a plan.
func plannedResults(plan converge.Plan, state tftypes.Value, config *runConfig) map[string]any {
	results := keptResults(state, config)
	if config.input("record_results").IsUnknown() {
		results["results"] = tfvalue.Unknown{}
	}
	if !plan.Runs {
		return results
	}
	staysKnown := map[string]bool{
		"id": true, "changed_files": true, "drift": true,
		"outputs": plan.KeepsOutputs, "sensitive_outputs": plan.KeepsOutputs,
		"host_outputs": plan.KeepsHostOutputs, "sensitive_host_outputs": plan.KeepsHostOutputs,
	}
	for name := range results {
		if !staysKnown[name] {
			results[name] = tfvalue.Unknown{}
		}
	}
	results["planned_run"] = orUnknown(plan.PlannedRun)
	if plan.KeepsHostKey != nil {
		stored, keys := tfvalue.Attributes(tfvalue.Attributes(state)["host_keys"]), map[string]any{}
		for host, kept := range plan.KeepsHostKey {
			keys[host] = tfvalue.Unknown{}
			if key, isStored := stored[host]; kept && isStored {
				keys[host] = key
			}
		}
		results["host_keys"] = keys
	}
	return results
}

func orUnknown(text string) any {
	if text == "" {
		return tfvalue.Unknown{}
	}
	return text
}

func changedPaths(changes []fingerprint.Change) []string {
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}
