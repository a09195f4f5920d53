package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
)

var _ datasource.DataSourceWithValidateConfig = (*vaultDataSource)(nil)

type vaultDataSource struct {
	vaultType
	shared *shared
}

func (d *vaultDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = d.name
}

func (d *vaultDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: d.description + " State and saved plans hold the result and `vault_password` in clear " +
			"text. To keep them out, use the ephemeral resource of the same name.",
		Attributes: convertSchema[schema.Attribute](d.attributes()),
	}
}

func (d *vaultDataSource) ValidateConfig(
	_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse,
) {
	resp.Diagnostics.Append(d.validate(req.Config)...)
}

func (d *vaultDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	resp.State.Raw, resp.Diagnostics = d.decrypt(ctx, d.shared, req.Config)
}
