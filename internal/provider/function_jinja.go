package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
)

var _ function.Function = jinjaFunction{}

type jinjaFunction struct{}

var jinjaType = map[string]attr.Type{inventory.JinjaKey: types.StringType}

func (jinjaFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "jinja"
}

func (jinjaFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Marks a string as a Jinja template.",
		MarkdownDescription: "Marks a string as a Jinja template, which Ansible evaluates where the variable is " +
			"used. Every other string from Terraform is literal text. The result, `{ __ansible_jinja = template }`, " +
			"can stand at any depth in a variable's value.",
		Parameters: []function.Parameter{function.StringParameter{
			Name: "template", MarkdownDescription: "The template, such as `\"{{ inventory_hostname }}.example.com\"`.",
		}},
		Return: function.ObjectReturn{AttributeTypes: jinjaType},
	}
}

func (jinjaFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var template types.String
	if resp.Error = req.Arguments.Get(ctx, &template); resp.Error == nil {
		resp.Error = resp.Result.Set(ctx, types.ObjectValueMust(jinjaType,
			map[string]attr.Value{inventory.JinjaKey: template}))
	}
}
