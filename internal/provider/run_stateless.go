package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// statelessRun is how the runs of an action, a data source and an ephemeral resource differ.
type statelessRun struct {
	// operation names the limit in the timeouts block.
	operation      string
	checkByDefault bool
	progress       func(line string)
}

// runOnce does a run that keeps no state. It returns the configuration with the results.
func (e *shared) runOnce(ctx context.Context, raw tfsdk.Config, kind statelessRun) (tftypes.Value, diag.Diagnostics) {
	config, diags := decodeRun(tfvalue.Decode(raw.Raw))
	spec := config.during(kind.operation).Run
	if diags.Append(e.requireKnownSettings()...); !diags.HasError() {
		diags.Append(append(e.checkCredentials(config), checkAnsible(ctx, e.runner, spec)...)...)
	}
	if diags.HasError() {
		return raw.Raw, diags
	}
	spec.Purpose = job.Apply
	spec.Progress = kind.progress
	spec.TerraformRun.Event = runner.EventInvoke
	spec.Options.Check = *cmp.Or(config.checkMode, &kind.checkByDefault)
	if spec.Options.Check {
		spec.TerraformRun.Event = runner.EventCheck
	}
	result := e.runner.Run(ctx, spec)
	diags.Append(runDiagnostics(result, config.continueOnFailure, "")...)
	return tfvalue.With(raw.Schema.Type().TerraformType(ctx), raw.Raw,
		resultAttributes(converge.ResultsOf(result))), diags
}

// withUnknownResults returns the value of a run that is deferred.
func withUnknownResults(ctx context.Context, raw tfsdk.Config) tftypes.Value {
	results := map[string]any{}
	for name := range runResults() {
		results[name] = tfvalue.Unknown{}
	}
	return tfvalue.With(raw.Schema.Type().TerraformType(ctx), raw.Raw, results)
}
