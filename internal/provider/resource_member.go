package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

func newHostResource() resource.Resource {
	return newMemberResource(kindHost, hostAttributes(), (*inventoryDecoder).host)
}

func newGroupResource() resource.Resource {
	return newMemberResource(kindGroup, groupAttributes(), (*inventoryDecoder).group)
}

// newMemberResource makes a resource of a block: its fields, with variables.
func newMemberResource(kind string, fields attributes, decode func(*inventoryDecoder, tfvalue.Node)) resource.Resource {
	return &memberResource{declarationResource{
		kind: kind,
		schema: schema.Schema{
			Version:             1,
			MarkdownDescription: "Declares a " + kind + ", for the `inventory` of an `ansible_run` or an `ansible_inventory`. By itself it runs nothing.",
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
