package provider

import (
	"context"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

// leftUnknownKey holds a *bool in the context of a plan. storedTypes sets it for the server.
type leftUnknownKey struct{}

// storedTypes returns what to plan in place of the free-form inputs whose value is the same and whose type is not:
// a list that has become a tuple, or a resource that has gained attributes. Terraform would show an update with nothing
// in it, so the stored value is planned.
//
// A value that is partly unknown may turn out the same, and the plan at apply would then give the stored type.
// So it is planned as unknown and of any type. Terraform allows that only if the response asks for its looser checks.
func storedTypes(ctx context.Context, schema tftypes.Type, plan, state tftypes.Value) map[string]any {
	replacements := map[string]any{}
	if state.IsNull() {
		return replacements
	}
	stored := tfvalue.Attributes(state)
	for name, value := range tfvalue.Attributes(plan) {
		isFreeForm := schema.(tftypes.Object).AttributeTypes[name].Is(tftypes.DynamicPseudoType)
		if !isFreeForm || value.IsNull() || stored[name].IsNull() || stored[name].Type().UsableAs(value.Type()) {
			continue
		}
		switch {
		case !mayBeSame(value, stored[name]):
		case value.IsFullyKnown():
			replacements[name] = stored[name]
		default:
			replacements[name] = tfvalue.Unknown{}
			if leftUnknown, ok := ctx.Value(leftUnknownKey{}).(*bool); ok {
				*leftUnknown = true
			}
		}
	}
	return replacements
}

// mayBeSame tells whether a value, once it is known, can differ from a stored one in nothing but having a list where
// the other has a tuple, or null attributes that the provider has added.
// A map and an object are never the same: Terraform marks a sensitive value by its path, and their paths differ.
func mayBeSame(value, stored tftypes.Value) bool {
	if !value.IsKnown() || value.IsNull() || stored.IsNull() {
		return !value.IsKnown() || value.IsNull() && stored.IsNull()
	}
	switch value.Type().(type) {
	case tftypes.List, tftypes.Tuple:
		switch stored.Type().(type) {
		case tftypes.List, tftypes.Tuple:
			return slices.EqualFunc(tfvalue.Elements(value), tfvalue.Elements(stored), mayBeSame)
		}
		return false
	case tftypes.Set:
		return stored.Type().Is(tftypes.Set{}) && (!value.IsFullyKnown() || value.Equal(stored))
	case tftypes.Map, tftypes.Object:
		return reflect.TypeOf(value.Type()) == reflect.TypeOf(stored.Type()) &&
			mayHaveSameAttributes(tfvalue.Attributes(value), tfvalue.Attributes(stored))
	}
	return value.Equal(stored)
}

func mayHaveSameAttributes(value, stored map[string]tftypes.Value) bool {
	for name := range stored {
		if _, kept := value[name]; !kept {
			return false
		}
	}
	for name, attribute := range value {
		earlier, existed := stored[name]
		mayBeNullAddition := !existed && (attribute.IsNull() || !attribute.IsKnown()) &&
			slices.Contains(additionsOf(value), name)
		if !mayBeNullAddition && (!existed || !mayBeSame(attribute, earlier)) {
			return false
		}
	}
	return true
}
