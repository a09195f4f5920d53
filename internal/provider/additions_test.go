package provider

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

// firstRelease returns the names of the attributes and blocks that a resource had in format 1.
func firstRelease(t *testing.T, resource string) map[string]any {
	var released struct {
		Providers map[string]struct {
			Resources map[string]struct {
				Block struct {
					Attributes map[string]any
					Blocks     map[string]any `json:"block_types"`
				}
			} `json:"resource_schemas"`
		} `json:"provider_schemas"`
	}
	content, err := os.ReadFile("../testing/acceptance/testdata/release-0.1/schema.json")
	if err != nil || json.Unmarshal(content, &released) != nil {
		t.Fatal("cannot read the released schema", err)
	}
	names := map[string]any{}
	for _, provider := range released.Providers {
		for name := range joined(provider.Resources[resource].Block.Attributes,
			provider.Resources[resource].Block.Blocks) {
			names[name] = nil
		}
	}
	return names
}

func TestAdditions_areNoChangeWhileTheyAreNull(t *testing.T) {
	for resource, kind := range bulkSchemas(&runResource{}, newInventoryResource()) {
		before, after := firstRelease(t, resource), map[string]any{}
		for name := range kind.AttributeTypes {
			after[name] = nil
		}
		set := joined(after, map[string]any{"hosts": "set"})
		triggers := func(object map[string]any) any { return map[string]any{"all": []any{maps.Clone(object)}} }
		digests := func(object map[string]any) any {
			return baseConfig(t, "triggers", triggers(object)).spec.Digests().Shared
		}
		if !reflect.DeepEqual(digests(before), digests(after)) || reflect.DeepEqual(digests(before), digests(set)) {
			t.Errorf("%s: the digests are wrong; is each of %v either released or in additions.go?", resource,
				slices.Sorted(maps.Keys(after)))
		}
		value := func(object map[string]any) tftypes.Value { return tfvalue.Encode(nil, triggers(object)) }
		if !mayBeSame(value(after), value(before)) || mayBeSame(value(set), value(before)) {
			t.Errorf("%s: the plan is wrong", resource)
		}
	}
	if object := (map[string]any{"hosts": nil}); len(withoutNullAdditions(object).(map[string]any)) != 1 {
		t.Error("a user's own object lost an attribute")
	}
}

func TestStoredTypes(t *testing.T) {
	kind := tftypes.Object{AttributeTypes: map[string]tftypes.Type{"triggers": tftypes.DynamicPseudoType}}
	object := func(value tftypes.Value) tftypes.Value {
		return tfvalue.With(kind, tftypes.Value{}, map[string]any{"triggers": value})
	}
	list := func(items ...any) tftypes.Value {
		return tfvalue.Encode(tftypes.List{ElementType: tftypes.String}, items)
	}
	stored := tfvalue.Encode(nil, []any{"a", "b"})
	for name, c := range map[string]struct {
		planned tftypes.Value
		want    any
	}{
		"the same in a list":  {list("a", "b"), stored},
		"another value":       {list("a", "c"), nil},
		"perhaps the same":    {list("a", tfvalue.Unknown{}), tfvalue.Unknown{}},
		"surely another":      {list("c", tfvalue.Unknown{}), nil},
		"unknown, same types": {tfvalue.Encode(nil, []any{"a", tfvalue.Unknown{}}), nil},
	} {
		var leftUnknown bool
		ctx := context.WithValue(t.Context(), leftUnknownKey{}, &leftUnknown)
		got := storedTypes(ctx, kind, object(c.planned), object(stored))["triggers"]
		if !reflect.DeepEqual(got, c.want) || leftUnknown != reflect.DeepEqual(c.want, tfvalue.Unknown{}) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
