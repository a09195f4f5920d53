package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

func newInventoryResource() resource.Resource {
	export := computedText("The inventory without its credentials, as a file for `ansible-playbook -i`.")
	export.Sensitive = true
	return &declarationResource{
		kind: kindInventory,
		schema: schema.Schema{
			MarkdownDescription: "Gathers hosts, groups and variables, for several runs to share. By itself it runs " +
				"nothing.",
			Attributes: joined(inventoryAttributes(), kindAttribute(kindInventory), attributes{"json": export}),
			Blocks:     inventoryBlocks(),
		},
		read: func(config tfvalue.Node) map[string]any {
			inv := newInventoryDecoder(nil, false).decode(config)
			for _, input := range []string{"host", "hosts", "group", "host_vars", "group_vars", "inventory"} {
				if !tfvalue.Known(config.Get(input).Value) {
					return map[string]any{"json": tfvalue.Unknown{}}
				}
			}
			exported, err := inv.Export()
			config.Fail("Invalid inventory", err)
			return map[string]any{"json": string(exported)}
		},
	}
}
