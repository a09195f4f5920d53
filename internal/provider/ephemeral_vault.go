package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
)

var _ ephemeral.EphemeralResourceWithValidateConfig = (*vaultEphemeral)(nil)

type vaultEphemeral struct {
	vaultType
	shared *shared
}

func (e *vaultEphemeral) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = e.name
}

func (e *vaultEphemeral) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: e.description + " The result is for a provider block or a write-only argument, " +
			"and never reaches state, a plan or a file.",
		Attributes: convertSchema[schema.Attribute](e.attributes()),
	}
}

func (e *vaultEphemeral) ValidateConfig(
	_ context.Context, req ephemeral.ValidateConfigRequest, resp *ephemeral.ValidateConfigResponse,
) {
	resp.Diagnostics.Append(e.validate(req.Config)...)
}

func (e *vaultEphemeral) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	resp.Result.Raw, resp.Diagnostics = e.decrypt(ctx, e.shared, req.Config)
}
