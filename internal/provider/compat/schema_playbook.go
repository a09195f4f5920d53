package compat

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// playbookSchema differs from the other provider's in one way: the framework wants an attribute with a default
// computed.
func playbookSchema() schema.Schema {
	flag := func(byDefault bool, description string) schema.Attribute {
		return schema.BoolAttribute{
			Optional: true, Computed: true, Default: booldefault.StaticBool(byDefault),
			MarkdownDescription: description,
		}
	}
	list := func(description string) schema.Attribute {
		return schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description}
	}
	return schema.Schema{
		MarkdownDescription: "Runs a playbook on one host, for configurations written for the `ansible/ansible` " +
			"provider. In a new one, use `ansible_run`.",
		Attributes: map[string]schema.Attribute{
			"playbook": requiredText("The playbook's path, from Terraform's directory, or its name in a " +
				"collection. An edit of the file reruns nothing."),
			"name": schema.StringAttribute{
				Required: true,
				MarkdownDescription: "The host, as a line of an INI inventory: `web-1` or `10.0.0.5:2222`. The " +
					"playbook also gets it as the variable `hostname`.",
			},
			"groups": list("The groups that the host is in. Without any, it is in `default`."),
			"replayable": flag(true, "With `true`, the default, every apply creates the resource anew "+
				"and runs the playbook. With `false`, it runs once, and again when an argument changes."),
			"ignore_playbook_failure": flag(false, "Makes a failed run a warning, and does not retry it."),
			"check_mode": flag(false, "Runs in check mode, in which tasks only report what they would "+
				"change."),
			"diff_mode":      flag(false, "Adds the changes to files to the output."),
			"force_handlers": flag(false, "Runs notified handlers even on a host where a task has failed."),
			"tags":           list("Only tasks with one of these tags run. An empty list means all tasks."),
			"limit": list("Host patterns that limit the run, as with `--limit`. An empty list " +
				"sets no limit."),
			"extra_vars": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Extra variables. Each is a string, in which Ansible evaluates Jinja. They " +
					"take precedence over `var_files` and `vault_files`.",
			},
			"var_files":           list("Files of extra variables."),
			"vault_files":         list("Vaulted files of extra variables. They take precedence over `var_files`."),
			"vault_password_file": text("The file that holds the vault password. It is used only with `vault_files`."),
			"vault_id":            text("The vault ID that `vault_password_file` is for."),
			"verbosity": schema.Int64Attribute{
				Optional: true, Computed: true, Default: int64default.StaticInt64(0),
				MarkdownDescription: "How much Ansible prints, from 0 (the default) to 6.",
			},
			"ansible_playbook_binary": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString(defaultProgram),
				MarkdownDescription: "The name or path of the program to run. Defaults to `ansible-playbook`.",
			},

			"id": schema.StringAttribute{
				Optional: true, Computed: true,
				MarkdownDescription: "The time at which the resource was created.",
			},
			"ansible_playbook_stdout": computedText("What Ansible printed, with known secrets masked. Beyond 32 KB " +
				"its middle is left out; the log has it all."),
			"ansible_playbook_stderr": computedText(
				"Ansible's warnings and errors, masked and capped in the same way."),
			"temp_inventory_file": computedText("Always empty, since the inventory's file is removed when the " +
				"run ends."),
			"args": schema.ListAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "The arguments of `ansible-playbook` that name the last run's files, tags, " +
					"limit and check mode. They hold no variable's value.",
			},
		},
		Blocks: map[string]schema.Block{"timeouts": schema.SingleNestedBlock{
			MarkdownDescription: "Limits how long a run may take.",
			Attributes: map[string]schema.Attribute{
				"create": text("The limit for each run, such as `\"30m\"`. By default there is none."),
			},
		}},
	}
}

func text(description string) schema.Attribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: description}
}

func requiredText(description string) schema.Attribute {
	return schema.StringAttribute{Required: true, MarkdownDescription: description}
}

func computedText(description string) schema.Attribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}
