package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
)

var _ ephemeral.EphemeralResourceWithValidateConfig = (*runEphemeral)(nil)

type runEphemeral struct{ *shared }

func (e *runEphemeral) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "ansible_run"
}

func (e *runEphemeral) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	attributes, blocks := runSchema(forEphemeral)
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs a playbook to fetch a secret from a host, for another provider or a write-only " +
			"argument. " +
			"Nothing of it reaches state or a plan. Terraform opens it in each plan and again in each apply.",
		Attributes: convertSchema[schema.Attribute](attributes),
		Blocks:     convertSchema[schema.Block](blocks),
	}
}

func (e *runEphemeral) ValidateConfig(
	_ context.Context, req ephemeral.ValidateConfigRequest, resp *ephemeral.ValidateConfigResponse,
) {
	resp.Diagnostics.Append(validateRun(req.Config)...)
}

func (e *runEphemeral) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	if len(e.unknownSettings) > 0 && req.ClientCapabilities.DeferralAllowed {
		resp.Result.Raw = withUnknownResults(ctx, req.Config)
		resp.Deferred = &ephemeral.Deferred{Reason: ephemeral.DeferredReasonProviderConfigUnknown}
		return
	}
	resp.Result.Raw, resp.Diagnostics = e.runOnce(ctx, req.Config, statelessRun{
		operation: "open", checkByDefault: true,
	})
}
