// Package provider is Terraform's side: schemas, plans, state and diagnostics.
package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/compat"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

var _ interface {
	provider.ProviderWithActions
	provider.ProviderWithEphemeralResources
	provider.ProviderWithFunctions
	provider.ProviderWithValidateConfig
} = (*ansibleProvider)(nil)

type ansibleProvider struct {
	version string
	shared  *shared
}

// shared is what all types have in common. Terraform starts a process for each provider configuration, and configures
// it before it plans or applies anything, so they can hold it from the start.
type shared struct {
	runner *runner.Runner
	strict bool
	// unknownSettings names the settings that a run needs and that are not known yet.
	// launcherUnknown says that one of them decides which Ansible runs.
	unknownSettings []string
	launcherUnknown bool
	// refreshed holds, by the id of each resource that this process has read, the *report.Failure of its check for
	// drift, which is nil if there was none. Only a plan reads.
	refreshed sync.Map
	handover  converge.Handover
}

func (e *shared) converger() converge.Converger {
	return converge.Converger{Runner: e.runner, Handover: &e.handover}
}

func (e *shared) settingsKnown() bool { return len(e.unknownSettings) == 0 }

func (p *ansibleProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "ansible", p.version
}

func (p *ansibleProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs Ansible playbooks as Terraform resources. " +
			"Nothing in the provider block reruns a playbook.",
		Attributes: convertSchema[schema.Attribute](joined(secretInputs(forProvider), ansibleVersionAttributes(),
			attributes{
				"ansible_bin_dir": text("The directory that holds `ansible-playbook`. Defaults to a search of `PATH`."),
				"log_dir": text("The directory for logs. Defaults to `ansible` in Terraform's data directory, " +
					"which is `.terraform/ansible`."),
				"progress": text("Where progress lines go. `\"auto\"` (the default) means the terminal. " +
					"Without a terminal, it means " +
					"Terraform's standard error if the environment variable `CI` is set and Terraform runs without " +
					"`-json`. `\"stderr\"` always means standard error, and `\"off\"` nowhere. Standard error works " +
					"on Linux only."),
				"transport": text("`\"auto\"` (the default) runs tasks through one worker on each host where it can. " +
					"`\"stock\"` always uses Ansible's own way."),
				"strict": flag("Whether a plan that will run a playbook checks its syntax, so that a typo fails the " +
					"pull request. Defaults to `false`."),
				"environment": textMap("Environment variables for Ansible in every run. " +
					"A run's own `environment` takes precedence."),
			})),
		Blocks: convertSchema[schema.Block](blocks{
			"ssh": sshBlock(forProvider), "controller": controllerBlock(forProvider),
		}),
	}
}

func (p *ansibleProvider) compat() compat.Provider {
	return compat.Provider{Runner: p.shared.runner, CheckAnsible: checkAnsible, Diagnostics: runDiagnostics}
}

func (p *ansibleProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &runResource{p.shared} },
		newHostResource, newGroupResource, newInventoryResource,
		p.compat().Playbook, p.compat().Vault,
	}
}

func (p *ansibleProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &runDataSource{p.shared} },
		func() datasource.DataSource { return &vaultDataSource{vaultFile, p.shared} },
		func() datasource.DataSource { return &vaultDataSource{vaultString, p.shared} },
		compat.Inventory,
	}
}

func (p *ansibleProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{
		func() ephemeral.EphemeralResource { return &runEphemeral{p.shared} },
		func() ephemeral.EphemeralResource { return &vaultEphemeral{vaultFile, p.shared} },
		func() ephemeral.EphemeralResource { return &vaultEphemeral{vaultString, p.shared} },
	}
}

func (p *ansibleProvider) Actions(context.Context) []func() action.Action {
	return []func() action.Action{
		func() action.Action { return &runAction{p.shared} },
		p.compat().PlaybookRun,
	}
}

func (p *ansibleProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return jinjaFunction{} }}
}
