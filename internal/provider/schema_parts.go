package provider

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Every schema is declared with the resource package's types. The other packages' Attribute and Block are the
// same interfaces under other names, so convertSchema is all that it takes to derive theirs.
type (
	attributes = map[string]schema.Attribute
	blocks     = map[string]schema.Block
)

func convertSchema[To, From any](from map[string]From) map[string]To {
	to := make(map[string]To, len(from))
	for name, value := range from {
		to[name] = any(value).(To)
	}
	return to
}

func joined[V any](parts ...map[string]V) map[string]V {
	all := map[string]V{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

// owner is the kind of type that a schema is for.
type owner int

const (
	forResource owner = iota
	forAction
	forEphemeral
	forDataSource
	forProvider
)

// writeOnly returns the attributes, if the owner can keep values out of state and has a use for doing so.
func (o owner) writeOnly(declare func(writeOnly bool) attributes) attributes {
	if o == forDataSource || o == forProvider {
		return nil
	}
	return declare(o != forEphemeral)
}

func text(description string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: description}
}

func secret(description string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: description}
}

func writeOnlyTwin(of string, writeOnly bool) schema.StringAttribute {
	twin := secret("Like `" + of + "`, but never saved in state or in a plan. It takes ephemeral values.")
	twin.WriteOnly = writeOnly
	return twin
}

func requiredText(description string) schema.StringAttribute {
	return schema.StringAttribute{Required: true, MarkdownDescription: description}
}

func computedText(description string) schema.StringAttribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

func flag(description string) schema.BoolAttribute {
	return schema.BoolAttribute{Optional: true, MarkdownDescription: description}
}

func number(description string) schema.Int64Attribute {
	return schema.Int64Attribute{Optional: true, MarkdownDescription: description}
}

func texts(description string) schema.ListAttribute {
	return schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description}
}

func textMap(description string) schema.MapAttribute {
	return schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description}
}

func anything(description string) schema.DynamicAttribute {
	return schema.DynamicAttribute{Optional: true, MarkdownDescription: description}
}
