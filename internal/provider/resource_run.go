package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge/tfcli"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

var _ interface {
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithMoveState
	resource.ResourceWithImportState
} = (*runResource)(nil)

type runResource struct{ *shared }

func (r *runResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "ansible_run"
}

func (r *runResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: "Runs a playbook on a set of hosts, and again whenever " +
		"something that it depends on changes."}
	resp.Schema.Attributes, resp.Schema.Blocks = runSchema(forResource)
}

func (r *runResource) ValidateConfig(
	ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse,
) {
	defer withBulk(ctx, &req.Config.Raw, nil, nil, nil)()
	resp.Diagnostics.Append(validateRun(req.Config)...)
}

func validateRun(config tfsdk.Config) diag.Diagnostics {
	_, diags := decodeRun(tfvalue.Decode(config.Raw))
	return diags
}

func decodePlanned(plan tftypes.Value, config tfsdk.Config) (*runConfig, diag.Diagnostics) {
	return decodeRun(withWriteOnly(tfvalue.Decode(plan), tfvalue.Decode(config.Raw)))
}

func setState(ctx context.Context, state *tfsdk.State, base tftypes.Value, replacements map[string]any) {
	state.Raw = tfvalue.With(state.Schema.Type().TerraformType(ctx), base, replacements)
}

func newID() string { return strings.ToLower(rand.Text()) }

func (r *runResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	defer withBulk(ctx, &req.Config.Raw, &req.Plan.Raw, nil, &resp.State.Raw)()
	config, diags := decodePlanned(req.Plan.Raw, req.Config)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	record, outcome := r.converger().Create(ctx, config.during("create"))
	record.Memory.Anchors = r.anchor(config.spec, req.Plan.Raw, req.Plan.Raw)
	record.PlannedRun = cmp.Or(config.root.Get("planned_run").String(), record.PlannedRun)
	setState(ctx, &resp.State, req.Plan.Raw, joined(recordAttributes(record), map[string]any{"id": newID()}))
	resp.Diagnostics.Append(savePrivate(ctx, resp.Private, memoryKey, record.Memory.Encode)...)
	resp.Diagnostics.Append(outcomeDiagnostics(outcome, config.continueOnFailure, stuckOnRemoval)...)
}

func (r *runResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	defer withBulk(ctx, &req.Config.Raw, &req.Plan.Raw, &req.State.Raw, &resp.State.Raw)()
	prior, priorDiags := r.decodePrior(ctx, req.State, req.Private)
	here := r.inThisCheckout(req.Plan.Raw, req.Config.Raw, prior.record.Memory.Anchors)
	config, diags := decodePlanned(here, req.Config)
	if resp.Diagnostics.Append(append(diags, priorDiags...)...); resp.Diagnostics.HasError() {
		return
	}
	planned := config.root
	approved := converge.Approved{
		Runs: planned.Get("status").IsUnknown(), Refresh: prior.refresh, Call: converge.Call{CLI: tfcli.Current()},
	}
	record, outcome := r.converger().Update(ctx, prior.recordFor(config), prior.spec, config.during("update"), approved)
	if !outcome.Ran && outcome.Failure != nil {
		// With the state as it was, the next plan has the same update.
		next := "Apply the commit that was planned, or make a new plan."
		if record.Phase() == converge.Adopted {
			next = "The playbook has to load for its hosts to be adopted. Nothing ran on them."
		}
		resp.Diagnostics.AddError(outcome.Failure.Summary, outcome.Failure.Detail(next))
		return
	}
	resp.Diagnostics.Append(outcomeDiagnostics(outcome, config.continueOnFailure, stuckOnRemoval)...)

	results, postponed := keptResults(req.State.Raw, config), prior.postponed
	if outcome.Ran {
		results, postponed = recordAttributes(record), nil
		if planned := planned.Get("planned_run"); approved.Runs && !planned.IsUnknown() {
			results["planned_run"] = planned.Value
		}
	} else if planned.Get("planned_run").String() != record.PlannedRun && !planned.Get("planned_run").IsUnknown() {
		record.Memory.Runs++ // The plan has used the number.
	}
	// After an error, Terraform takes whatever the results are.
	if !resp.Diagnostics.HasError() {
		var differing map[string]any
		results, differing = withPlanned(ctx, req.Plan, results)
		if outcome.Ran {
			postponed = differing
			resp.Diagnostics.Append(warnOfPostponed(postponed)...)
		}
	}
	record.Memory.Anchors = r.anchor(config.spec, req.Plan.Raw, here)
	setState(ctx, &resp.State, req.Plan.Raw, results)
	resp.Diagnostics.Append(savePrivate(ctx, resp.Private, memoryKey, record.Memory.Encode)...)
	resp.Diagnostics.Append(savePostponed(ctx, resp.Private, postponed)...)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, refreshKey, nil)...)
}

func (r *runResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	defer withBulk(ctx, nil, nil, &req.State.Raw, &resp.State.Raw)()
	prior, diags := r.decodePrior(ctx, req.State, req.Private)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	memory, outcome := r.converger().Destroy(ctx, prior.record, prior.during("delete"))
	resp.Diagnostics.Append(outcomeDiagnostics(outcome, false, stuckOnDestroy)...)
	if outcome.Failure != nil {
		resp.Diagnostics.Append(savePrivate(ctx, resp.Private, memoryKey, memory.Encode)...)
	}
}

// MoveState adopts the hosts that a provisioner or an ansible_playbook has configured.
func (r *runResource) MoveState(context.Context) []resource.StateMover {
	move := func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		// By the type's name alone: OpenTofu shortens the provider's address.
		switch req.SourceTypeName {
		case "null_resource", "terraform_data", "ansible_playbook":
			adopt(ctx, &resp.TargetState)
		}
	}
	return []resource.StateMover{{StateMover: move}}
}

// importID is the one ID that import takes: there is nothing to look up.
const importID = "adopt"

// ImportState adopts hosts that were configured by other means.
func (r *runResource) ImportState(
	ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse,
) {
	if !strings.EqualFold(strings.TrimSpace(req.ID), importID) {
		resp.Diagnostics.AddError("Invalid import ID", fmt.Sprintf("The id is %q. Give %q, which takes the hosts in "+
			"the resource's configuration as configured, and runs nothing on them.", req.ID, importID))
		return
	}
	adopt(ctx, &resp.State)
}

// adopt sets a state without inputs. The update that follows takes them from the configuration.
func adopt(ctx context.Context, state *tfsdk.State) {
	attributes := map[string]any{"id": newID(), "host": []any{}, "group": []any{}}
	setState(ctx, state, tftypes.Value{}, joined(recordAttributes(converge.Adopt(time.Now())), attributes))
}
