package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// Serve answers Terraform until it is done. When stop ends, so does every run.
func Serve(stop context.Context, version string) error {
	return tf6server.Serve("registry.terraform.io/terraformprovideransible/ansible", func() tfprotov6.ProviderServer { return newServer(stop, version) })
}

func newServer(stop context.Context, version string) tfprotov6.ProviderServer {
	p := &ansibleProvider{version: version, engine: &engine{Converger: converge.Converger{Runner: &runner.Runner{Stop: stop}}}}
	return server{providerserver.NewProtocol6(p)().(tfprotov6.ProviderServerWithActions)} //nolint:staticcheck // The framework's server has no other interface with actions.
}

type server struct {
	tfprotov6.ProviderServerWithActions //nolint:staticcheck // As above.
}

// ValidateActionConfig lets write-only attributes through. The framework refuses them in every action, as if
// Terraform were too old for them, and they are the only way for an action to take an ephemeral value.
func (s server) ValidateActionConfig(ctx context.Context, req *tfprotov6.ValidateActionConfigRequest) (*tfprotov6.ValidateActionConfigResponse, error) {
	resp, err := s.ProviderServerWithActions.ValidateActionConfig(ctx, req)
	if resp != nil {
		resp.Diagnostics = slices.DeleteFunc(resp.Diagnostics, func(d *tfprotov6.Diagnostic) bool { return d.Summary == "WriteOnly Attribute Not Allowed" })
	}
	return resp, err
}
