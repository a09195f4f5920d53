package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
)

var _ datasource.DataSourceWithValidateConfig = (*runDataSource)(nil)

type runDataSource struct{ *shared }

func (d *runDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "ansible_run"
}

func (d *runDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	attributes, blocks := runSchema(forDataSource)
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs a playbook during each plan, to read facts from hosts. " +
			"Its arguments and results are saved in state: for secrets, use the ephemeral resource.",
		Attributes: convertSchema[schema.Attribute](attributes),
		Blocks:     convertSchema[schema.Block](blocks),
	}
}

func (d *runDataSource) ValidateConfig(
	_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse,
) {
	resp.Diagnostics.Append(validateRun(req.Config)...)
}

func (d *runDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	if len(d.unknownSettings) > 0 && req.ClientCapabilities.DeferralAllowed {
		resp.State.Raw = withUnknownResults(ctx, req.Config)
		resp.Deferred = &datasource.Deferred{Reason: datasource.DeferredReasonProviderConfigUnknown}
		return
	}
	resp.State.Raw, resp.Diagnostics = d.runOnce(ctx, req.Config, statelessRun{operation: "read", checkByDefault: true})
}
