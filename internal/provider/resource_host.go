package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// newHostResource returns the resource ansible_host.
func newHostResource() resource.Resource {
	return newMemberResource(kindHost, hostAttributes(), (*inventoryDecoder).host)
}
