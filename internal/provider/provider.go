// Package provider is Terraform's side: schemas, plans, state and diagnostics.
package provider

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/launch"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/compat"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/tfcli"
)

var _ interface {
	provider.ProviderWithActions
	provider.ProviderWithEphemeralResources
	provider.ProviderWithFunctions
	provider.ProviderWithValidateConfig
} = (*ansibleProvider)(nil)

type ansibleProvider struct {
	version string
	engine  *engine
}

// engine is what all types share. Terraform starts a process for each provider configuration, and configures it
// before it plans or applies anything, so they can hold it from the start.
type engine struct {
	runner *runner.Runner
	strict bool
	// unknownSettings names the settings that a run needs and that are not known yet.
	// launcherUnknown says that one of them decides which Ansible runs.
	unknownSettings []string
	launcherUnknown bool
	// refreshed holds the ids of the resources that this process has read. Only a plan reads.
	refreshed sync.Map
	handover  converge.Handover
}

func (e *engine) converger() converge.Converger { return converge.Converger{Runner: e.runner} }

func (e *engine) settingsKnown() bool { return len(e.unknownSettings) == 0 }

// harmlessWhileUnknown are the provider's settings whose defaults give a run the same result.
var harmlessWhileUnknown = []string{"log_dir", "progress", "transport", "strict"}

func (p *ansibleProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "ansible", p.version
}

func (p *ansibleProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs Ansible playbooks as Terraform resources. Nothing in the provider block reruns a playbook.",
		Attributes: convertSchema[schema.Attribute](joined(secretInputs(forProvider), ansibleVersionAttributes(), attributes{
			"ansible_bin_dir": text("The folder that holds `ansible-playbook`. Defaults to a search of `PATH`."),
			"log_dir":         text("The folder for logs. Defaults to `ansible` in Terraform's data folder, which is `.terraform/ansible`."),
			"progress": text("Where progress lines go. `\"auto\"` (the default) means the terminal. Without a terminal, it means " +
				"Terraform's standard error if the environment variable `CI` is set and Terraform runs without `-json`. " +
				"`\"stderr\"` always means standard error, and `\"off\"` nowhere. Standard error works on Linux only."),
			"transport": text("`\"auto\"` (the default) runs tasks through one worker on each host where it can. `\"stock\"` always uses Ansible's own way."),
			"strict": flag("Whether to be strict, as a pipeline should. A file that changed between plan and apply, and a check for drift that could not finish, " +
				"are then errors, and a plan that will run a playbook checks its syntax. Defaults to `false`."),
			"environment": textMap("Environment variables for Ansible in every run, below the run's own."),
		})),
		Blocks: convertSchema[schema.Block](blocks{"ssh": sshBlock(forProvider), "controller": controllerBlock(forProvider)}),
	}
}

func (p *ansibleProvider) ValidateConfig(_ context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	reader := new(tfvalue.Reader)
	config := reader.Root(tfvalue.Decode(req.Config.Raw))
	decodeProvider(config)
	resp.Diagnostics.Append(warnOfUnusedVersion(config)...)
	resp.Diagnostics.Append(reader.Diagnostics...)
}

func (p *ansibleProvider) Configure(_ context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	reader := new(tfvalue.Reader)
	config := reader.Root(tfvalue.Decode(req.Config.Raw))
	r := decodeProvider(config)
	// A run may bring the passphrase for the provider's key.
	checkSSH(config.Get("ssh"), nil, r.SSH, false)
	resp.Diagnostics.Append(reader.Diagnostics...)

	root, err := os.Getwd()
	if err == nil {
		r.Root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot find Terraform's folder", tfvalue.Sentence(err))
		return
	}
	if err := r.CheckReplayDir(); err != nil {
		resp.Diagnostics.AddError("Invalid TF_ANSIBLE_REPLAY", tfvalue.Sentence(err))
	}
	dataDir := filepath.Join(cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"), "ansible")
	r.DataDir, r.LogDir = r.Abs(dataDir), cmp.Or(r.LogDir, dataDir)
	if strings.HasPrefix(r.LogDir, "~") { // Any other stays as written, so that log_file is the same in every checkout.
		r.LogDir = r.Abs(r.LogDir)
	}
	r.Launcher = launch.Local{BinDir: r.Abs(config.Get("ansible_bin_dir").String()), CacheDir: filepath.Join(r.DataDir, "checked")}
	if wanted := decodeAnsibleVersion(tfvalue.Read(config.Value)); wanted.Version != "" {
		r.Launcher = launch.Managed{Requirements: wanted}
	}
	r.Progress = report.ProgressOutput(decodeProgress(config), tfcli.Current().JSON)
	r.Stop = p.engine.runner.Stop
	*p.engine.runner = r
	p.engine.strict = config.Get("strict").True()
	p.engine.unknownSettings = slices.DeleteFunc(config.UnknownPlaces("ssh", "bastion", "controller"), func(place string) bool {
		return slices.Contains(harmlessWhileUnknown, place)
	})
	p.engine.launcherUnknown = config.Get("ansible_bin_dir").IsUnknown() || config.Get("ansible_version").IsUnknown()
	launch.Sweep()
}

func decodeProvider(n tfvalue.Node) runner.Runner {
	n.Get("ansible_bin_dir").String(notBlank)
	decodeAnsibleVersion(n)
	r := runner.Runner{
		LogDir:         n.Get("log_dir").String(notBlank),
		StockTransport: n.Get("transport").OneOf("auto", "stock") == "stock",
		Controller:     decodeController(n.Get("controller")),
		SSH:            decodeSSH(n.Get("ssh")),
		Environment:    n.Get("environment").StringMap(checkVariableName),
		SecretVars:     decodeVars(n.Get("secret_vars").Dynamic(), nil),
		VaultPasswords: decodeVaultPasswords(n.Get("vault_passwords")),
	}
	decodeProgress(n)
	return r
}

func decodeProgress(n tfvalue.Node) string {
	return n.Get("progress").OneOf(report.ProgressAuto, report.ProgressStderr, report.ProgressOff)
}

func (p *ansibleProvider) compat() compat.Engine {
	return compat.Engine{Runner: p.engine.runner, CheckAnsible: checkAnsible, Diagnostics: runDiagnostics}
}

func (p *ansibleProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &runResource{p.engine} },
		newHostResource, newGroupResource, newInventoryResource,
		p.compat().Playbook, p.compat().Vault,
	}
}

func (p *ansibleProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &runDataSource{p.engine} },
		func() datasource.DataSource { return &vaultDataSource{vaultFile, p.engine} },
		func() datasource.DataSource { return &vaultDataSource{vaultString, p.engine} },
		compat.Inventory,
	}
}

func (p *ansibleProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{
		func() ephemeral.EphemeralResource { return &runEphemeral{p.engine} },
		func() ephemeral.EphemeralResource { return &vaultEphemeral{vaultFile, p.engine} },
		func() ephemeral.EphemeralResource { return &vaultEphemeral{vaultString, p.engine} },
	}
}

func (p *ansibleProvider) Actions(context.Context) []func() action.Action {
	return []func() action.Action{
		func() action.Action { return &runAction{p.engine} },
		p.compat().PlaybookRun,
	}
}

func (p *ansibleProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return jinjaFunction{} }}
}
