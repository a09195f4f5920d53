package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

var _ interface {
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
} = (*declarationResource)(nil)

// declarationResource is a part of an inventory. It exists only in state, and does nothing until a run takes it.
type declarationResource struct {
	kind   string
	schema schema.Schema
	// read checks a configuration, and returns the computed attributes other than kind.
	read func(config tfvalue.Node) map[string]any
}

func kindAttribute(kind string) attributes {
	return attributes{"kind": computedText("Always `\"" + kind +
		"\"`. A run's `inventory` tells resources apart by it.")}
}

func (r *declarationResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "ansible_" + r.kind
}

func (r *declarationResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.schema
}

func (r *declarationResource) ValidateConfig(
	ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse,
) {
	defer withBulk(ctx, &req.Config.Raw, nil, nil, nil)()
	reader := new(tfvalue.Reader)
	r.read(reader.Root(tfvalue.Decode(req.Config.Raw)))
	resp.Diagnostics.Append(reader.Diagnostics...)
}

func (r *declarationResource) ModifyPlan(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	defer withBulk(ctx, &req.Config.Raw, &req.Plan.Raw, &req.State.Raw, &resp.Plan.Raw)()
	if req.Plan.Raw.IsNull() {
		return
	}
	computed := r.read(tfvalue.Read(withoutNullAdditions(tfvalue.Decode(req.Plan.Raw))))
	inputs := storedTypes(ctx, r.valueType(ctx), req.Plan.Raw, req.State.Raw)
	resp.Plan.Raw = tfvalue.With(r.valueType(ctx), req.Plan.Raw,
		joined(inputs, computed, map[string]any{"kind": r.kind}))
}

func (r *declarationResource) valueType(ctx context.Context) tftypes.Type {
	return r.schema.Type().TerraformType(ctx)
}

// Create saves the plan, which has nothing unknown in it by now.
func (r *declarationResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	defer withBulk(ctx, &req.Config.Raw, &req.Plan.Raw, nil, &resp.State.Raw)()
	resp.State.Raw = req.Plan.Raw
}

func (r *declarationResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	defer withBulk(ctx, &req.Config.Raw, &req.Plan.Raw, &req.State.Raw, &resp.State.Raw)()
	resp.State.Raw = req.Plan.Raw
}

func (r *declarationResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (r *declarationResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {
}
