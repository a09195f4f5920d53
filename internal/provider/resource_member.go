package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

var _ interface {
	resource.ResourceWithUpgradeState
	resource.ResourceWithModifyPlan
} = (*memberResource)(nil)

// Up to its release 1.3, the ansible/ansible provider stored every variable as a string. Giving them their types would
// show as a change, so they stay strings until they are edited. typedKey, in private state, says that this is over.
const typedKey = "typed_variables"

// memberResource is an ansible_host or an ansible_group, whose state the ansible/ansible provider may have written.
type memberResource struct{ declarationResource }

// newMemberResource makes a resource of a block: its fields, with variables.
func newMemberResource(kind string, fields attributes, decode func(*inventoryDecoder, tfvalue.Node)) resource.Resource {
	return &memberResource{declarationResource{
		kind: kind,
		schema: schema.Schema{
			Version: 1,
			MarkdownDescription: "Declares a " + kind +
				", for the `inventory` of an `ansible_run` or an `ansible_inventory`. By itself it runs nothing.",
			Attributes: joined(fields, kindAttribute(kind), attributes{
				"id":        computedText("The same as `name`."),
				"variables": anything("An object of the " + kind + "'s variables, of any types: `{ port = 8080 }`."),
			}),
		},
		read: func(config tfvalue.Node) map[string]any {
			decode(newInventoryDecoder(nil, false), config)
			return map[string]any{"id": config.Get("name").Value}
		},
	}}
}

func (r *memberResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	upgrade := func(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
		var stored map[string]any
		if err := json.Unmarshal(req.RawState.JSON, &stored); err != nil {
			resp.Diagnostics.AddError("Cannot read the state of ansible_"+r.kind, tfvalue.Sentence(err))
			return
		}
		// The variables become an object, as { ... } is in a configuration.
		resp.State.Raw = tfvalue.With(r.valueType(ctx), tftypes.Value{}, joined(stored, map[string]any{"kind": r.kind}))
	}
	return map[int64]resource.StateUpgrader{0: {StateUpgrader: upgrade}}
}

// Read completes what the ansible/ansible provider has written from its release 1.4. That has our schema version and
// typed variables, so no upgrader is called, but it has no kind.
func (r *memberResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if lacksKind(req.State.Raw) {
		resp.State.Raw = tfvalue.With(r.valueType(ctx), req.State.Raw, map[string]any{"kind": r.kind})
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, typedKey, []byte("true"))...)
	}
}

func lacksKind(state tftypes.Value) bool { return tfvalue.Attributes(state)["kind"].IsNull() }

// ModifyPlan keeps the other provider's strings for as long as it would have stored the same.
func (r *memberResource) ModifyPlan(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	r.declarationResource.ModifyPlan(ctx, req, resp)
	typed, diags := req.Private.GetKey(ctx, typedKey)
	resp.Diagnostics.Append(diags...)
	if typed != nil || req.Plan.Raw.IsNull() || req.State.Raw.IsNull() || lacksKind(req.State.Raw) {
		return
	}
	planned, stored := variablesOf(req.Plan.Raw), variablesOf(req.State.Raw)
	switch {
	case planned.IsNull() || stored.IsNull():
	case !planned.Type().Is(tftypes.Object{}) && planned.IsKnown():
		// Terraform marks a sensitive value by its path, and a path into a map finds nothing in the stored object.
	case !planned.IsFullyKnown():
		// If they came out the same, the plan at apply would keep the strings, and contradict this one.
		resp.RequiresReplace.Append(path.Root("variables"))
	case maps.Equal(asStrings(planned), asStrings(stored)):
		resp.Plan.Raw = tfvalue.With(r.valueType(ctx), resp.Plan.Raw, map[string]any{"variables": stored})
	}
}

func (r *memberResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.declarationResource.Create(ctx, req, resp)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, typedKey, []byte("true"))...)
}

func (r *memberResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.declarationResource.Update(ctx, req, resp)
	if lacksKind(req.State.Raw) || !variablesOf(req.Plan.Raw).Equal(variablesOf(req.State.Raw)) {
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, typedKey, []byte("true"))...)
	}
}

func variablesOf(member tftypes.Value) tftypes.Value { return tfvalue.Attributes(member)["variables"] }

// asStrings returns variables as the other provider stored them, without nulls. What it could not hold equals no
// string.
func asStrings(variables tftypes.Value) map[string]any {
	texts := map[string]any{}
	for name, entry := range tfvalue.Read(tfvalue.Decode(variables)).Entries() {
		switch entry.Value.(type) {
		case nil:
		case string, bool, json.Number:
			texts[name] = fmt.Sprint(entry.Value)
		default:
			texts[name] = nil
		}
	}
	return texts
}
