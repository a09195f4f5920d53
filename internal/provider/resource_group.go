package provider

import "github.com/hashicorp/terraform-plugin-framework/resource"

// newGroupResource returns the resource ansible_group.
func newGroupResource() resource.Resource {
	return newMemberResource(kindGroup, groupAttributes(), (*inventoryDecoder).group)
}
