package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

// The framework walks a whole value once for each attribute of its schema, which takes minutes with thousands of
// hosts. So the server takes the attributes that grow with the inventory out of each request, carries them past
// the framework in the context, and puts them into its response. None of them has a default or is write-only.
var bulkAttributes = []string{
	"host", "hosts", "group", "host_vars", "group_vars", "inventory", "limit", "extra_vars", "triggers",
	"results", "host_keys", "outputs", "host_outputs", "sensitive_host_outputs", "drift",
	"pending_handlers", "handler_notifications",
}

// bulk is what one request carries past the framework.
type bulk struct {
	schema                      tftypes.Object
	config, plan, state, result map[string]any
	err                         error
}

type bulkKey struct{}

func bulkSchemas(resources ...resource.Resource) map[string]tftypes.Object {
	ctx, schemas := context.Background(), map[string]tftypes.Object{}
	for _, r := range resources {
		var metadata resource.MetadataResponse
		var schema resource.SchemaResponse
		r.Metadata(ctx, resource.MetadataRequest{}, &metadata)
		r.Schema(ctx, resource.SchemaRequest{}, &schema)
		schemas[metadata.TypeName] = schema.Schema.Type().TerraformType(ctx).(tftypes.Object)
	}
	return schemas
}

// carry runs a call of the framework without the bulk of the request's values, any of which may be nil.
// call returns the value of its response, if it has one.
func (s *server) carry(ctx context.Context, typeName string, config, plan, state *tfprotov6.DynamicValue,
	call func(context.Context) *tfprotov6.DynamicValue,
) error {
	schema, isBulky := s.bulky[typeName]
	if !isBulky {
		call(ctx)
		return nil
	}
	b := &bulk{schema: schema}
	b.edit(config, func(value *tftypes.Value) { b.config = b.remove(value) })
	b.edit(plan, func(value *tftypes.Value) { b.plan = b.remove(value) })
	b.edit(state, func(value *tftypes.Value) { b.state = b.remove(value) })
	if b.result = b.state; b.err == nil {
		b.edit(call(context.WithValue(ctx, bulkKey{}, b)), func(value *tftypes.Value) { b.restore(value, b.result) })
	}
	return b.err
}

// withBulk makes a request's values whole, any of which may be nil. The resource's method must defer the result.
func withBulk(ctx context.Context, config, plan, state, response *tftypes.Value) (done func()) {
	b, carried := ctx.Value(bulkKey{}).(*bulk)
	if !carried {
		return func() {}
	}
	b.restore(config, b.config)
	b.restore(plan, b.plan)
	b.restore(state, b.state)
	b.restore(response, b.state)
	return func() { b.result = b.remove(response) }
}

func (b *bulk) edit(encoded *tfprotov6.DynamicValue, change func(*tftypes.Value)) {
	if encoded == nil {
		return
	}
	value, err := encoded.Unmarshal(b.schema)
	if err == nil {
		change(&value)
		*encoded, err = tfprotov6.NewDynamicValue(b.schema, value)
	}
	b.err = errors.Join(b.err, err)
}

func (b *bulk) remove(value *tftypes.Value) map[string]any {
	if value == nil || value.IsNull() {
		return nil
	}
	removed := map[string]any{}
	nulls := map[string]any{}
	attributes := tfvalue.Attributes(*value)
	for _, name := range bulkAttributes {
		if attribute, exists := attributes[name]; exists {
			removed[name], nulls[name] = attribute, nil
		}
	}
	*value = tfvalue.With(b.schema, *value, nulls)
	return removed
}

// restore keeps the attributes that the framework has made unknown, as it does the results of a new resource.
func (b *bulk) restore(value *tftypes.Value, removed map[string]any) {
	if value == nil || value.IsNull() {
		return
	}
	restored, attributes := map[string]any{}, tfvalue.Attributes(*value)
	for name, attribute := range removed {
		if attributes[name].IsKnown() {
			restored[name] = attribute
		}
	}
	*value = tfvalue.With(b.schema, *value, restored)
}

func (s *server) ValidateResourceConfig(
	ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest,
) (resp *tfprotov6.ValidateResourceConfigResponse, err error) {
	carryErr := s.carry(ctx, req.TypeName, req.Config, nil, nil, func(ctx context.Context) *tfprotov6.DynamicValue {
		resp, err = s.withActions.ValidateResourceConfig(ctx, req)
		return nil
	})
	return resp, errors.Join(err, carryErr)
}

func (s *server) ReadResource(
	ctx context.Context, req *tfprotov6.ReadResourceRequest,
) (resp *tfprotov6.ReadResourceResponse, err error) {
	carryErr := s.carry(ctx, req.TypeName, nil, nil, req.CurrentState,
		func(ctx context.Context) *tfprotov6.DynamicValue {
			resp, err = s.withActions.ReadResource(ctx, req)
			return resp.NewState
		})
	return resp, errors.Join(err, carryErr)
}

func (s *server) PlanResourceChange(
	ctx context.Context, req *tfprotov6.PlanResourceChangeRequest,
) (resp *tfprotov6.PlanResourceChangeResponse, err error) {
	carryErr := s.carry(ctx, req.TypeName, req.Config, req.ProposedNewState, req.PriorState,
		func(ctx context.Context) *tfprotov6.DynamicValue {
			var leftUnknown bool
			resp, err = s.withActions.PlanResourceChange(context.WithValue(ctx, leftUnknownKey{}, &leftUnknown), req)
			resp.UnsafeToUseLegacyTypeSystem = leftUnknown //nolint:staticcheck // See storedTypes.
			return resp.PlannedState
		})
	return resp, errors.Join(err, carryErr)
}

func (s *server) ApplyResourceChange(
	ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest,
) (resp *tfprotov6.ApplyResourceChangeResponse, err error) {
	carryErr := s.carry(ctx, req.TypeName, req.Config, req.PlannedState, req.PriorState,
		func(ctx context.Context) *tfprotov6.DynamicValue {
			resp, err = s.withActions.ApplyResourceChange(ctx, req)
			return resp.NewState
		})
	return resp, errors.Join(err, carryErr)
}
