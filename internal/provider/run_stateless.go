package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// runOnce is the run of an action, a data source or an ephemeral resource. It returns the configuration with the results.
// Only an action has progress of its own, and only an action is not in check mode by default.
func (e *engine) runOnce(ctx context.Context, raw tfsdk.Config, operation string, progress func(string)) (tftypes.Value, diag.Diagnostics) {
	config, diags := decodeRun(tfvalue.Decode(raw.Raw))
	if !diags.HasError() {
		diags.Append(e.checkCredentials(config)...)
	}
	if diags.HasError() {
		return raw.Raw, diags
	}
	spec := config.during(operation).Spec
	if err := e.Check(ctx, spec); err != nil {
		diags.AddError("Ansible is not usable", tfvalue.Sentence(err))
		return raw.Raw, diags
	}
	if spec.Progress, spec.Check = progress, progress == nil; config.checkMode != nil {
		spec.Check = *config.checkMode
	}
	if spec.Occasion.Event = runner.Invoke; spec.Check {
		spec.Occasion.Event = runner.Check
	}
	result := e.Run(ctx, spec)
	diags.Append(explain(ctx, result.Warnings, result.Failure, config.continueOnFailure, "")...)
	return tfvalue.With(raw.Schema.Type().TerraformType(ctx), raw.Raw, summaryAttributes(result.Summary)), diags
}
