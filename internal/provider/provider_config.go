package provider

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/provider"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge/tfcli"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/launch"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/uv"
)

// providerConfig is the provider block.
type providerConfig struct {
	runner         runner.Runner
	binDir         string
	ansibleVersion uv.Requirements
	progress       string
	strict         bool
}

func decodeProvider(n tfvalue.Node) providerConfig {
	return providerConfig{
		binDir:         n.Get("ansible_bin_dir").String(notBlank),
		ansibleVersion: decodeAnsibleVersion(n),
		progress:       n.Get("progress").OneOf(report.ProgressAuto, report.ProgressStderr, report.ProgressOff),
		strict:         n.Get("strict").True(),
		runner: runner.Runner{
			LogDir:         n.Get("log_dir").String(notBlank),
			StockTransport: n.Get("transport").OneOf("auto", "stock") == "stock",
			Controller:     decodeController(n.Get("controller")),
			SSH:            decodeSSH(n.Get("ssh")),
			Environment:    n.Get("environment").StringMap(checkVariableName),
			SecretVars:     decodeVars(n.Get("secret_vars").Dynamic(), nil),
			VaultPasswords: decodeVaultPasswords(n.Get("vault_passwords")),
		},
	}
}

func (p *ansibleProvider) ValidateConfig(
	_ context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse,
) {
	reader := new(tfvalue.Reader)
	root := reader.Root(tfvalue.Decode(req.Config.Raw))
	decodeProvider(root)
	resp.Diagnostics.Append(warnOfUnusedVersion(root)...)
	resp.Diagnostics.Append(reader.Diagnostics...)
}

// harmlessWhileUnknown are the provider's settings whose defaults give a run the same result.
var harmlessWhileUnknown = []string{"log_dir", "progress", "transport", "strict"}

func (p *ansibleProvider) Configure(
	_ context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse,
) {
	reader := new(tfvalue.Reader)
	root := reader.Root(withoutNullAdditions(tfvalue.Decode(req.Config.Raw)))
	config := decodeProvider(root)
	// A run may bring the passphrase for the provider's key.
	checkSSH(root.Get("ssh"), nil, config.runner.SSH, false)
	resp.Diagnostics.Append(reader.Diagnostics...)

	r, err := config.newRunner(p.shared.runner.Stop)
	if err != nil {
		resp.Diagnostics.AddError("Cannot find Terraform's directory", tfvalue.Sentence(err))
		return
	}
	if err := r.CheckReplayDir(); err != nil {
		resp.Diagnostics.AddError("Invalid TF_ANSIBLE_REPLAY", tfvalue.Sentence(err))
	}
	*p.shared.runner, p.shared.strict = r, config.strict
	p.shared.unknownSettings = slices.DeleteFunc(root.UnknownPlaces("ssh", "bastion", "controller"),
		func(place string) bool {
			return slices.Contains(harmlessWhileUnknown, place)
		})
	p.shared.launcherUnknown = root.Get("ansible_bin_dir").IsUnknown() || root.Get("ansible_version").IsUnknown()
	launch.Sweep()
}

// newRunner completes the runner with what depends on where and how Terraform was started.
func (c providerConfig) newRunner(stop context.Context) (runner.Runner, error) {
	r := c.runner
	dir, err := os.Getwd()
	if err != nil {
		return r, err
	}
	if r.Root, err = filepath.EvalSymlinks(dir); err != nil {
		return r, err
	}
	dataDir := filepath.Join(cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"), "ansible")
	r.DataDir, r.LogDir = r.Abs(dataDir), cmp.Or(r.LogDir, dataDir)
	if strings.HasPrefix(r.LogDir, "~") { // Any other stays as written, so that log_file is the same in every checkout.
		r.LogDir = r.Abs(r.LogDir)
	}
	r.CacheDir = launch.CacheDir(r.DataDir)
	r.Launcher = launch.Local{BinDir: r.Abs(c.binDir), CacheDir: r.CacheDir}
	if c.ansibleVersion.Version != "" {
		r.Launcher = launch.Managed{Requirements: c.ansibleVersion, CacheDir: r.CacheDir}
	}
	r.Progress, r.Stop = report.ProgressOutput(c.progress, tfcli.Current().JSON), stop
	if c.progress != report.ProgressOff {
		r.SummaryFile = os.Getenv(report.SummaryVariable)
	}
	return r, nil
}
