package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
)

func (r *runResource) preview(
	ctx context.Context, s converge.Situation, config *runConfig, reasons []converge.Reason,
) diag.Diagnostics {
	name := config.spec.Run.Label()
	if config.unknown.Anything || !r.settingsKnown() {
		return diag.Diagnostics{diag.NewWarningDiagnostic("No preview of "+name,
			"Some of its inputs are known only after apply.")}
	}
	result := r.converger().Preview(ctx, s.Last, s.Previous, config.during("read"), reasons)
	diags := runDiagnostics(result, true, "This was the preview, in check mode. The real run may still succeed.")
	if result.Failure == nil || len(result.ChangedTasks) > 0 {
		diags.AddWarning("Preview of "+name, result.Preview()+"\n\n  Log: "+result.LogFile)
	}
	return diags
}
