package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge/tfcli"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

// ModifyPlan asks converge.Decide whether the playbook is to run, and makes the results unknown if so.
// Terraform calls it for the plan, and again at apply.
func (r *runResource) ModifyPlan(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	defer withBulk(ctx, &req.Config.Raw, &req.Plan.Raw, &req.State.Raw, &resp.Plan.Raw)()
	resp.Plan.Raw = req.Plan.Raw
	switch {
	case req.Plan.Raw.IsNull():
	case req.State.Raw.IsNull():
		r.planCreate(ctx, req, resp)
	default:
		r.planUpdate(ctx, req, resp)
	}
}

func (r *runResource) planCreate(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	config, diags := decodePlanned(req.Plan.Raw, req.Config)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	plan := converge.Decide(converge.Situation{Spec: config.spec, Unknown: config.unknown})
	schema := req.Plan.Schema.Type().TerraformType(ctx)
	resp.Plan.Raw = tfvalue.With(schema, req.Plan.Raw, map[string]any{"planned_run": orUnknown(plan.PlannedRun)})
	resp.Diagnostics.Append(r.checkCreate(ctx, config)...)
}

func (r *runResource) planUpdate(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	prior, priorDiags := r.decodePrior(ctx, req.State, req.Private)
	schema := req.Plan.Schema.Type().TerraformType(ctx)
	state := req.State.Raw
	anchors := prior.record.Memory.Anchors
	// The framework has made the results unknown if any input differs.
	inputs := r.withStoredPaths(tfvalue.With(schema, req.Plan.Raw, storedResults(state)), state, anchors)
	config, diags := decodePlanned(r.inThisCheckout(inputs, req.Config.Raw, anchors), req.Config)
	if resp.Diagnostics.Append(append(diags, priorDiags...)...); resp.Diagnostics.HasError() {
		return
	}

	situation := r.situation(prior, config)
	plan := converge.Decide(situation)
	resp.Plan.Raw = tfvalue.With(schema, inputs,
		joined(storedTypes(ctx, schema, inputs, state), plannedResults(plan, state, config)))

	isEdited := !inputs.IsFullyKnown() || !mayBeSame(inputs, state)
	resp.Diagnostics.Append(r.checkUpdate(ctx, config, situation, plan, isEdited)...)
	r.refreshed.Delete(prior.record.ID) // The next call is for the apply.
}

// situation gathers all that the plan is decided from.
func (r *runResource) situation(prior priorRun, config *runConfig) converge.Situation {
	c, spec := r.converger(), config.spec
	_, refreshed := r.refreshed.Load(prior.record.ID)
	call := converge.Call{Refreshed: refreshed, CLI: tfcli.Current()}
	refresh := prior.refresh
	refresh.Files = c.NotIgnored(refresh.Files, spec)
	return converge.Situation{
		Last:     c.FollowHosts(prior.recordFor(config), prior.spec, spec),
		Previous: prior.spec, Spec: spec, SameFiles: c.SameFiles(prior.spec, spec),
		Unknown: config.unknown, Refresh: refresh, Call: call,
		ChangedNow: sync.OnceValue(func() []track.Change {
			return c.NotIgnored(c.ChangedFiles(prior.record, prior.spec, spec), spec)
		}),
		WrittenByApply: func(change track.Change) bool { return c.WrittenSince(change, call.CLI.Started) },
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
		stored := tfvalue.Attributes(tfvalue.Attributes(state)["host_keys"])
		keys := map[string]any{}
		for host, kept := range plan.KeepsHostKey {
			if key, isStored := stored[host]; !kept {
				keys[host] = tfvalue.Unknown{}
			} else if isStored {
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
