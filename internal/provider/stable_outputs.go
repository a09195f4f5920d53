package provider

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// An apply must give every value that its plan showed as known: other resources were planned with it. When a run gives
// another, such as an output under stable_outputs, the true value waits in private state until the next refresh.

// withPlanned returns the results to save, and those of the true ones that they leave out.
func withPlanned(ctx context.Context, plan tfsdk.Plan, results map[string]any) (saved, postponed map[string]any) {
	saved, postponed = map[string]any{}, map[string]any{}
	types := plan.Schema.Type().TerraformType(ctx).(tftypes.Object).AttributeTypes
	planned := tfvalue.Attributes(plan.Raw)
	for name, result := range results {
		if !planned[name].IsKnown() {
			saved[name] = result
			continue
		}
		actual := tfvalue.Decode(tfvalue.Encode(types[name], result))
		shown := tfvalue.Decode(planned[name])
		saved[name] = planned[name]
		if name == "host_keys" {
			saved[name], shown = withPlannedKeys(shown, actual)
		}
		if !reflect.DeepEqual(shown, actual) {
			postponed[name] = actual
		}
	}
	return saved, postponed
}

// withPlannedKeys fills the unknown entries of host_keys, with null for a host that got no pin.
// It also returns the map without its nulls.
func withPlannedKeys(planned, actual any) (filled, pinned map[string]any) {
	filled, _ = planned.(map[string]any)
	keys, _ := actual.(map[string]any)
	for host, key := range filled {
		if !tfvalue.Known(key) {
			filled[host] = keys[host]
		}
	}
	pinned = maps.Clone(filled)
	maps.DeleteFunc(pinned, func(_ string, key any) bool { return key == nil })
	return filled, pinned
}

// warnOfPostponed says which results wait for the next refresh.
func warnOfPostponed(postponed map[string]any) diag.Diagnostics {
	if len(postponed) == 0 {
		return nil
	}
	cause := "The run gave other values for " + report.List(slices.Sorted(maps.Keys(postponed)), 6) +
		" than the plan showed."
	return diag.Diagnostics{diag.NewWarningDiagnostic("New results wait for the next plan",
		cause+" This apply keeps the earlier values. The next plan brings the new ones, and updates what uses them.")}
}
