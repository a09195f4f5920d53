package compat

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

var _ action.ActionWithValidateConfig = (*playbookRunAction)(nil)

// optionArguments are the strings that become an option of ansible-playbook as they are.
var optionArguments = []struct{ attribute, option, description string }{
	{"limit", "--limit", "A host pattern that limits the run, as with `--limit`."},
	{"start_at_task", "--start-at-task", "The name of the task to start at."},
	{"connection_type", "--connection", "The connection plugin, such as `local`. Defaults to `ssh`."},
	{"private_key_file", "--private-key", "The path of the private key to log in with."},
	{"connection_password_file", "--connection-password-file", "The file that holds the password to log in with."},
	{"become_password_file", "--become-password-file", "The file that holds the password for the become method."},
	{"ssh_common_args", "--ssh-common-args", "More arguments for `ssh`, `sftp` and `scp`."},
	{"ssh_extra_args", "--ssh-extra-args", "More arguments for `ssh` alone."},
	{"sftp_extra_args", "--sftp-extra-args", "More arguments for `sftp` alone."},
	{"scp_extra_args", "--scp-extra-args", "More arguments for `scp` alone."},
}

type playbookRunAction struct{ Provider }

// PlaybookRun returns the action ansible_playbook_run.
func (e Provider) PlaybookRun() action.Action { return &playbookRunAction{e} }

func (a *playbookRunAction) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = "ansible_playbook_run"
}

func (a *playbookRunAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		"playbooks": schema.ListAttribute{
			Required: true, ElementType: types.StringType,
			MarkdownDescription: "The playbooks' paths, from Terraform's directory, or their names in " +
				"collections. They run in order, in one process.",
		},
		"extra_vars": schema.MapAttribute{
			Optional: true, ElementType: types.StringType,
			MarkdownDescription: "Extra variables. Each is a string, in which Ansible evaluates Jinja.",
		},
		"forks": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "How many hosts Ansible works on at once.",
		},
		"timeout": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "The seconds that one attempt to connect may take.",
		},
		"verbosity": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "How much Ansible writes to the log, from 0 (the default) to 6.",
		},
	}
	for _, text := range optionArguments {
		attributes[text.attribute] = schema.StringAttribute{Optional: true, MarkdownDescription: text.description}
	}
	for name, description := range map[string]string{
		"ansible_playbook_binary": "The name or path of the program to run. Defaults to `ansible-playbook`.",
		"user":                    "The user to log in as.",
		"become_user":             "The user to become. Defaults to `root`.",
		"become_method":           "How to become that user. Defaults to `sudo`.",
		"vault_password_file":     "The file that holds the vault password.",
	} {
		attributes[name] = schema.StringAttribute{Optional: true, MarkdownDescription: description}
	}
	for name, description := range map[string]string{
		"become":         "Runs tasks as another user.",
		"check_mode":     "Runs in check mode, in which tasks only report what they would change.",
		"diff_mode":      "Writes the changes to files to the log.",
		"flush_cache":    "Clears the hosts' cached facts first.",
		"force_handlers": "Runs notified handlers even on a host where a task has failed.",
		"quiet":          "Shows no progress. The log is still written.",
	} {
		attributes[name] = schema.BoolAttribute{Optional: true, MarkdownDescription: description}
	}
	for name, description := range map[string]string{
		"inventories": "The text of inventories, such as the `json` of the data source `ansible_inventory`.",
		"inventory_files": "Inventory files and directories, or host names separated by commas. Without these and " +
			"`inventories`, the inventory is the one in `ansible.cfg`.",
		"extra_vars_files": "Files of extra variables. They take precedence over `extra_vars`.",
		"module_paths":     "More directories to look for modules in.",
		"tags":             "Only tasks with one of these tags run. An empty list means all tasks.",
		"skip_tags":        "Tasks with one of these tags do not run.",
		"vault_ids":        "Vault identities, each as `id@file`.",
	} {
		attributes[name] = schema.ListAttribute{
			Optional: true, ElementType: types.StringType,
			MarkdownDescription: description,
		}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs playbooks on demand, for configurations written for the `ansible/ansible` " +
			"provider. In a new one, use the action `ansible_run`.",
		Attributes: attributes,
	}
}

func (a *playbookRunAction) ValidateConfig(
	_ context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse,
) {
	reader := new(tfvalue.Reader)
	decodePlaybookRun(reader.Root(tfvalue.Decode(req.Config.Raw)))
	resp.Diagnostics.Append(reader.Diagnostics...)
}

func (a *playbookRunAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	reader := new(tfvalue.Reader)
	n := reader.Root(tfvalue.Decode(req.Config.Raw))
	r, quiet := decodePlaybookRun(n), n.Get("quiet").True()
	resp.Diagnostics.Append(reader.Diagnostics...)
	if resp.Diagnostics.HasError() {
		return
	}
	r.spec.Progress = func(line string) {
		if !quiet {
			resp.SendProgress(action.InvokeProgressEvent{Message: line})
		}
	}
	_, diags := a.start(ctx, r, false, "")
	resp.Diagnostics.Append(diags...)
}

func decodePlaybookRun(n tfvalue.Node) run {
	r := decodeShared(n)
	spec := &r.spec
	spec.TerraformRun.Event = runner.EventInvoke
	if playbooks := n.Get("playbooks").Strings(oneLine); len(playbooks) > 0 {
		spec.Playbook.Path, r.spec.Compat.LaterPlaybooks = playbooks[0], playbooks[1:]
	} else if tfvalue.Known(n.Get("playbooks").Value) {
		n.Get("playbooks").Fail("Invalid value", errors.New("the list is empty; name at least one playbook"))
	}
	r.spec.Compat.DefaultVars = spec.ExtraVars
	spec.ExtraVars = nil
	spec.VarFiles = n.Get("extra_vars_files").Strings()
	r.addOption("--skip-tags", strings.Join(n.Get("skip_tags").Strings(), ","))
	spec.Options.Forks = n.Get("forks").Int(0, 10000)
	spec.Options.Become = trueOrUnset(n.Get("become"))
	spec.Options.BecomeUser = n.Get("become_user").String()
	spec.Options.BecomeMethod = n.Get("become_method").String()
	if user := n.Get("user"); user.Value != "" {
		spec.SSH.User = user.String(inventory.CheckUser)
	}

	for _, text := range optionArguments {
		r.addOption(text.option, n.Get(text.attribute).String())
	}
	r.addOption("--vault-id", n.Get("vault_ids").Strings()...)
	r.addOption("--module-path", n.Get("module_paths").Strings()...)
	if seconds := n.Get("timeout").Int(0, 1<<30); seconds > 0 {
		r.addOption("--timeout", strconv.Itoa(seconds))
	}
	if n.Get("flush_cache").True() {
		spec.Options.ExtraArgs = append(spec.Options.ExtraArgs, "--flush-cache")
	}

	spec.VaultPasswordFile = n.Get("vault_password_file").String()
	decodeInventories(n, spec)
	return r
}

func decodeInventories(n tfvalue.Node, spec *runner.Spec) {
	sources := n.Get("inventory_files").Strings()
	for _, source := range sources {
		if _, err := os.Stat(source); err != nil && strings.Contains(source, ",") {
			spec.Options.ExtraArgs = append(spec.Options.ExtraArgs, "--inventory="+source)
		} else {
			spec.InventoryFiles = append(spec.InventoryFiles, source)
		}
	}
	spec.InventoryTexts = n.Get("inventories").Strings()
	spec.UseConfiguredInventory = len(sources)+len(spec.InventoryTexts) == 0
}
