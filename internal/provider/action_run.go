package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

var _ interface {
	action.ActionWithValidateConfig
	action.ActionWithModifyPlan
} = (*runAction)(nil)

type runAction struct{ *shared }

func (a *runAction) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = "ansible_run"
}

func (a *runAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	attributes, blocks := runSchema(forAction)
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs a playbook on demand, or on another resource's events, and keeps no state. " +
			"Its progress goes through Terraform, so it shows wherever Terraform's own output does.",
		Attributes: convertSchema[schema.Attribute](attributes),
		Blocks:     convertSchema[schema.Block](blocks),
	}
}

func (a *runAction) ValidateConfig(
	_ context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse,
) {
	resp.Diagnostics.Append(validateRun(req.Config)...)
}

func (a *runAction) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	config, diags := decodeRun(tfvalue.Decode(req.Config.Raw))
	if resp.Diagnostics.Append(diags...); !diags.HasError() {
		resp.Diagnostics.Append(append(a.checkCredentials(config), a.checkRunnable(ctx, config.spec.Run)...)...)
	}
}

func (a *runAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	progress := func(line string) { resp.SendProgress(action.InvokeProgressEvent{Message: line}) }
	_, diags := a.runOnce(ctx, req.Config, statelessRun{operation: "invoke", progress: progress})
	resp.Diagnostics.Append(diags...)
}
