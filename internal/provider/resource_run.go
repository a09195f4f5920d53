package provider

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

var _ interface {
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithMoveState
} = (*runResource)(nil)

type runResource struct{ *engine }

func (r *runResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "ansible_run"
}

func (r *runResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: "Runs a playbook on a set of hosts, and again whenever something that it depends on changes."}
	resp.Schema.Attributes, resp.Schema.Blocks = runSchema(forResource)
}

func (r *runResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	defer withBulk(ctx, &req.Config.Raw, nil, nil, nil)()
	resp.Diagnostics.Append(validateRun(req.Config)...)
}

func validateRun(config tfsdk.Config) diag.Diagnostics {
	_, diags := decodeRun(tfvalue.Decode(config.Raw))
	return diags
}

func decodePlanned(plan tfsdk.Plan, config tfsdk.Config) (*runConfig, diag.Diagnostics) {
	return decodeRun(withWriteOnly(tfvalue.Decode(plan.Raw), tfvalue.Decode(config.Raw)))
}

// decodePrior reads state. What a release once accepted is never refused, or it could not be destroyed.
func decodePrior(ctx context.Context, state tfsdk.State, private privateState) (*runConfig, converge.Record, diag.Diagnostics) {
	prior, _ := decodeRun(tfvalue.Decode(state.Raw))
	record, diags := loadRecord(ctx, prior.root, private)
	return prior, record, diags
}

func setState(ctx context.Context, state *tfsdk.State, base tftypes.Value, replacements map[string]any) {
	state.Raw = tfvalue.With(state.Schema.Type().TerraformType(ctx), base, replacements)
}

func newID() string { return strings.ToLower(rand.Text()) }

func (r *runResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	defer withBulk(ctx, &req.Config.Raw, &req.Plan.Raw, nil, &resp.State.Raw)()
	config, diags := decodePlanned(req.Plan, req.Config)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	last := converge.Record{PendingHandlers: r.handover.Creating(config.spec)}
	record, outcome := r.converger().Apply(ctx, last, converge.Spec{}, config.during("create"), converge.Findings{})
	setState(ctx, &resp.State, req.Plan.Raw, joined(recordAttributes(record), map[string]any{"id": newID(), "planned_run": nil}))
	resp.Diagnostics.Append(saveMemory(ctx, resp.Private, record.Memory)...)
	resp.Diagnostics.Append(outcomeDiagnostics(outcome, config.continueOnFailure, stuckOnRemoval)...)
}

func (r *runResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	defer withBulk(ctx, nil, nil, &req.State.Raw, &resp.State.Raw)()
	prior, record, diags := decodePrior(ctx, req.State, req.Private)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	r.refreshed.Store(prior.id(), true)
	found := r.find(record, prior.spec)
	record.ChangedFiles, record.Drift = nil, nil
	for _, change := range found.Files {
		record.ChangedFiles = append(record.ChangedFiles, change.Path)
	}
	// When a run is due anyway, check mode would only report its changes as drift.
	if prior.spec.DetectDrift && r.settingsKnown() && len(converge.Reasons(record, prior.spec.Digests(), found)) == 0 {
		result := r.converger().DetectDrift(ctx, record, prior.during("read"))
		record.Drift = result.Changes
		resp.Diagnostics.Append(runDiagnostics(result, true, "This was the check for drift, which may have missed some.")...)
	}
	setState(ctx, &resp.State, req.State.Raw, refreshAttributes(record.ChangedFiles, record.Drift))
}

func (r *runResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	defer withBulk(ctx, &req.Config.Raw, &req.Plan.Raw, &req.State.Raw, &resp.State.Raw)()
	config, diags := decodePlanned(req.Plan, req.Config)
	prior, record, priorDiags := decodePrior(ctx, req.State, req.Private)
	if resp.Diagnostics.Append(append(diags, priorDiags...)...); resp.Diagnostics.HasError() {
		return
	}
	r.forgetPromises(prior)
	if !config.spec.DetectDrift {
		record.Drift = nil
	}

	var outcome converge.Outcome
	if config.root.Get("status").IsUnknown() {
		record, outcome = r.converger().Apply(ctx, record, prior.spec, config.during("update"), r.find(record, config.spec))
		setState(ctx, &resp.State, req.Plan.Raw, recordAttributes(record))
	} else if record, outcome = r.converger().Keep(ctx, record, config.during("update")); outcome.Failure == nil {
		resp.State.Raw = req.Plan.Raw
	} else {
		// With the state as it was, the next apply tries the adoption again.
		resp.Diagnostics.AddError(outcome.Failure.Summary, outcome.Failure.Detail("The playbook has to load for its hosts to be adopted. Nothing ran on them."))
		return
	}
	resp.Diagnostics.Append(saveMemory(ctx, resp.Private, record.Memory)...)
	resp.Diagnostics.Append(outcomeDiagnostics(outcome, config.continueOnFailure, stuckOnRemoval)...)
}

func (r *runResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	defer withBulk(ctx, nil, nil, &req.State.Raw, &resp.State.Raw)()
	prior, record, diags := decodePrior(ctx, req.State, req.Private)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	r.forgetPromises(prior)
	memory, outcome := r.converger().Destroy(ctx, record, prior.during("delete"))
	resp.Diagnostics.Append(outcomeDiagnostics(outcome, false, stuckOnDestroy)...)
	switch {
	case outcome.Failure != nil:
		resp.Diagnostics.Append(saveMemory(ctx, resp.Private, memory)...)
	case !r.handover.Deleted(prior.spec, record.PendingHandlers):
		resp.Diagnostics.AddWarning("Pending handlers were not handed over",
			"These handlers were notified and did not run. Under create_before_destroy, the replacement ran before it could learn of them:\n\n"+
				runner.DescribeHandlers(record.PendingHandlers)+"\n\nUnless the replacement notified them too, run them by other means.")
	}
}

// MoveState adopts the hosts that a provisioner or an ansible_playbook has configured.
func (r *runResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		// By the type's name alone: OpenTofu shortens the provider's address.
		switch req.SourceTypeName {
		case "null_resource", "terraform_data", "ansible_playbook":
			setState(ctx, &resp.TargetState, tftypes.Value{}, joined(recordAttributes(converge.Adopt(time.Now())),
				map[string]any{"id": newID(), "host": []any{}, "group": []any{}}))
		}
	}}}
}

func (c *runConfig) id() string { return c.root.Get("id").String() }

func (r *runResource) find(record converge.Record, spec converge.Spec) converge.Findings {
	return converge.Findings{Files: r.converger().NotIgnored(r.converger().ChangedFiles(record, spec), spec)}
}
