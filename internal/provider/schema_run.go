package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// runSchema declares ansible_run for each of its four kinds of type.
func runSchema(o owner) (attributes, blocks) {
	all := joined(inventoryAttributes(), playbookAttributes(), runInputs(), secretInputs(o))
	nested := joined(inventoryBlocks(), blocks{
		"ssh": sshBlock(o), "controller": controllerBlock(o), "timeouts": timeoutsBlock(o),
	})
	if o != forAction {
		all["output_files"] = outputFilesAttribute()
	}
	switch o {
	case forResource:
		return joined(all, rerunInputs(), runResults(), resourceResults()), joined(nested, teardownBlocks())
	case forAction:
		all["check_mode"] = flag(
			"Whether to run in check mode, which changes nothing on the hosts. Defaults to `false`.")
		return all, nested
	}
	all["check_mode"] = flag("Whether to run in check mode, which changes nothing on the hosts. " +
		"Defaults to `true`, since this runs during a plan. " +
		"A task with `check_mode: false` runs for real either way.")
	return joined(all, runResults()), nested
}

func playbookAttributes() attributes {
	return attributes{
		"playbook": text("The path of the playbook, or the name of one in a collection, " +
			"such as `\"acme.ops.base\"`. Like every relative path here, it starts at Terraform's working directory, " +
			"as in `file()`. Set this or `playbook_content`."),
		"playbook_content": text("The playbook's YAML. It behaves as a file in `working_dir`."),
	}
}

func runInputs() attributes {
	return attributes{
		"name": text("The run's name in progress lines, in the log's file name, and for `TF_ANSIBLE_RERUN`, " +
			"`TF_ANSIBLE_DRIFT` and `TF_ANSIBLE_REPLAY`. Defaults to the playbook's base name."),
		"working_dir": text("The directory that Ansible runs in, which selects its `ansible.cfg`. " +
			"The default is the first of these that has an `ansible.cfg`: the playbook's directory, its parent, " +
			"and Terraform's working directory. If none has, it is the playbook's directory. " +
			"With `playbook_content`, the default is Terraform's working directory."),
		"inventory":       anything(inventoryResources + " A string is the text of an INI, YAML or JSON inventory."),
		"inventory_files": texts("Paths of inventory files, directories and inventory plugin configurations."),
		"use_configured_inventory": flag("Whether to add the inventory that `ansible.cfg` or the environment names. " +
			"Defaults to `false`."),
		"extra_vars": anything("An object of extra variables, of any types: " +
			"`{ version = \"1.2\", ports = [80, 443] }`. Strings are literal text, unless `jinja()` marks them."),
		"var_files": texts("Paths of files of extra variables, vaulted or not. " +
			"A later file takes precedence over an earlier one, and `extra_vars` over all of them."),
		"requirements_file": text("The path of a Galaxy requirements file. " +
			"Its roles and collections are installed before the run, in Terraform's data directory."),
		"tags": texts("Only tasks with one of these tags run. " +
			"An empty list is an error: use `null` for all tasks."),
		"skip_tags": texts("Tasks with one of these tags are skipped."),
		"limit": texts("Host patterns that the run is limited to. " +
			"An empty list is an error: use `null` for all hosts."),
		"become":        flag("Whether tasks become another user by default."),
		"become_user":   text("The user to become."),
		"become_method": text("How to become that user, such as `\"sudo\"` or `\"su\"`."),
		"environment":   textMap("Environment variables for `ansible-playbook`, not for the tasks on the hosts."),
		"extra_args": texts("More arguments for `ansible-playbook`, one in each element. " +
			"Other users of this machine can see them, so keep secrets out."),
		"vault_password_file": text("The path of a file that holds a vault password, or of a program that prints one."),
		"forks": number("How many hosts Ansible works on at a time. " +
			"Defaults to Ansible's configuration, or else to a number that suits this machine."),
		"slices": number("How many controllers to split the hosts over, from 1 (the default) to 256. " +
			"They run at once, each with its own `forks`. " +
			"A playbook that would then behave differently, as with `run_once` or `serial`, is refused."),
		"verbosity":      number("How much detail the log holds, from 0 to 6, as with `-v`."),
		"diff_mode":      flag("Whether the log shows the changes made to files."),
		"force_handlers": flag("Whether notified handlers run even on a host that has failed."),
		"on_failure": text("`\"fail\"` (the default) makes a failed run an error, and `\"continue\"` makes it a " +
			"warning."),
		"on_unreachable": text("`\"fail\"` (the default) makes a host that cannot be reached an error. " +
			"With `\"continue\"` it is a warning, if all the other hosts " +
			"finished and there was at least one; the next plan then runs the playbook again. " +
			"A refused host key is always an error."),
		"retries":     number("How many more times to run a playbook that failed on a host. Defaults to 0."),
		"retry_delay": text("How long to wait before each retry. Defaults to `\"10s\"`."),
		"allow_no_hosts": flag("Whether a run succeeds even if no task runs on any host. " +
			"It also ends the warning about hosts and patterns that match nothing. " +
			"Defaults to `false`, which catches a misspelt group."),
	}
}

func outputFilesAttribute() schema.Attribute {
	return schema.MapNestedAttribute{
		Optional: true,
		MarkdownDescription: "Files to read from the hosts after the playbook, into `sensitive_outputs`: " +
			"`{ kubeconfig = { host = \"server\", path = \"/etc/rancher/k3s/k3s.yaml\" } }`. " +
			"Each must be UTF-8 text of at most 1 MB. A rerun that leaves a file's host out keeps its value.",
		NestedObject: schema.NestedAttributeObject{Attributes: attributes{
			"host":   requiredText("The host's name in the inventory."),
			"path":   requiredText("The file's path on that host."),
			"become": flag("Whether to read it as the user to become. Defaults to the run's `become`."),
		}},
	}
}

func secretInputs(o owner) attributes {
	secretVars := func(description string, writeOnly bool) schema.Attribute {
		return schema.DynamicAttribute{
			Optional: true, Sensitive: true, WriteOnly: writeOnly, MarkdownDescription: description,
		}
	}
	passwords := func(description string, writeOnly bool) schema.Attribute {
		return schema.MapAttribute{
			Optional: true, Sensitive: true, WriteOnly: writeOnly, ElementType: types.StringType,
			MarkdownDescription: description,
		}
	}
	precedence := "They take precedence over `extra_vars`."
	if o == forProvider {
		precedence = "Every run gets them, and its own extra variables take precedence."
	}
	return joined(attributes{
		"secret_vars": secretVars("An object of extra variables whose values are masked in progress, logs, "+
			"errors and results: "+
			"`{ ansible_become_password = var.password }`. "+precedence, false),
		"vault_passwords": passwords("Vault passwords, by vault ID. The ID of a vault that has none is `default`.",
			false),
	}, o.writeOnly(func(writeOnly bool) attributes {
		return attributes{
			"secret_vars_wo": secretVars("Like `secret_vars`, but never saved in state or in a plan. "+
				"It takes ephemeral values, and takes precedence over `secret_vars`.", writeOnly),
			"vault_passwords_wo": passwords("Like `vault_passwords`, but never saved in state or in a plan. "+
				"It takes ephemeral values.", writeOnly),
		}
	}))
}

func rerunInputs() attributes {
	return attributes{
		"triggers": anything("Any value, even whole resources: `{ image = var.image }`. " +
			"A change to it reruns the playbook."),
		"secret_vars_wo_version": number("A change to this number reruns the playbook. " +
			"Raise it when `secret_vars_wo` changes, which the provider cannot detect."),
		"watch":        texts("Paths or globs (`**` too) of more files whose changes rerun the playbook."),
		"ignore_files": texts("Paths or globs (`**` too) of files whose changes do not rerun the playbook."),
		"ignore_vars": texts("Names of host, group, extra, secret and environment variables whose changes do not " +
			"rerun the playbook. The next run gets their newest values."),
		"rerun_hosts": text("`\"all\"` (the default) reruns on every host. " +
			"`\"affected\"` reruns on the hosts that depend on what changed, and on those that the playbook ties to " +
			"them. `\"changed\"` limits a rerun to the added and changed hosts, as `--limit` would. " +
			"`\"new\"` runs once on each machine, and never again."),
		"stable_outputs": flag("Whether the plan of a rerun keeps the outputs known, so that it does not plan to " +
			"change what uses them. " +
			"If the run gives other values, the apply keeps the planned ones and warns, and the next plan brings the " +
			"new ones."),
		"record_results": text("`\"all\"` (the default) keeps every host in `results`. " +
			"With `\"failed\"`, it holds only the hosts that did not succeed, which keeps plans short."),
		"detect_drift": flag("Whether each refresh runs the playbook in check mode, and plans a run if a task would " +
			"change something."),
		"preview": flag("Whether a plan that reruns the playbook first runs it in check mode, " +
			"and shows the changes as a warning."),
	}
}

func teardownBlocks() blocks {
	block := func(description string) schema.Block {
		return schema.SingleNestedBlock{MarkdownDescription: description, Attributes: joined(playbookAttributes(),
			attributes{
				"on_failure": text("`\"fail\"` (the default) makes a failure an error, and `\"continue\"` makes it a " +
					"warning and goes on."),
			})}
	}
	return blocks{
		"on_destroy": block("A playbook that runs from state when the resource is destroyed or replaced, " +
			"unless no run ever succeeded."),
		"on_host_removed": block("A playbook that runs on declared hosts that leave, before the main playbook and " +
			"with the previous inventory."),
	}
}

func timeoutsBlock(o owner) schema.Block {
	limits := attributes{}
	for name, what := range map[owner]map[string]string{
		forResource: {
			"create": "the first run", "read": "a check for `detect_drift` or `preview`",
			"update": "each playbook of an update", "delete": "`on_destroy`",
		},
		forAction:     {"invoke": "the run"},
		forEphemeral:  {"open": "the run"},
		forDataSource: {"read": "the run"},
	}[o] {
		limits[name] = text("The time limit of " + what + ", such as `\"30m\"`.")
	}
	return schema.SingleNestedBlock{MarkdownDescription: "Time limits, retries included. " +
		"There are none by default.", Attributes: limits}
}

func runResults() attributes {
	count := func(what string) schema.Attribute {
		return schema.Int64Attribute{Computed: true, MarkdownDescription: "The number of tasks that " + what + "."}
	}
	outputs := func(description string, sensitive bool) schema.Attribute {
		return schema.DynamicAttribute{Computed: true, Sensitive: sensitive, MarkdownDescription: description}
	}
	return attributes{
		"status": computedText("How the last run ended: `ok`, `changed`, `failed` or `interrupted`. " +
			"After an import, or a move from another type, it is `adopted` until the first run."),
		"summary":         computedText("One line on the last run, such as `40 hosts: 3 changed, 37 ok, in 42s`."),
		"started_at":      computedText("When the run started, in RFC 3339 form."),
		"finished_at":     computedText("When the run ended, in RFC 3339 form."),
		"ansible_version": computedText("The version of ansible-core that ran."),
		"log_file":        computedText("The path of the run's log, on the machine that it ran on."),
		"results": schema.MapNestedAttribute{
			Computed: true, MarkdownDescription: "The result of each host, by name. " +
				"A host that a rerun leaves out keeps its entry.",
			NestedObject: schema.NestedAttributeObject{Attributes: attributes{
				"status": computedText("One of `ok`, `changed`, `failed`, `interrupted`, `unreachable` and " +
					"`not_run`. A host that was only delegated to is `not_run`."),
				"ok":          count("succeeded, with or without a change"),
				"changed":     count("changed something"),
				"skipped":     count("were skipped"),
				"failed":      count("failed"),
				"unreachable": count("could not reach the host"),
				"rescued":     count("failed and were rescued"),
				"ignored":     count("failed and were ignored"),
			}},
		},
		"changed_tasks": computedTexts("The names of the first 200 tasks that changed something."),
		"failures": schema.ListNestedAttribute{
			Computed: true, MarkdownDescription: "The first 30 failures. The log has them all, in full.",
			NestedObject: schema.NestedAttributeObject{Attributes: attributes{
				"host": computedText("The host's name."), "task": computedText("The task's name."),
				"message": computedText("The cause, shortened to about 1,000 bytes."),
			}},
		},
		"outputs": outputs("An object of the typed values that the playbook set with `set_stats`: `{ version = "+
			"\"1.2\" }`. A later value takes precedence and objects are merged, unless the task says `aggregate: "+
			"true`.", false),
		"host_outputs": outputs("The values set with `per_host: true`, as an object for each host: "+
			"`{ web-1 = { version = \"1.2\" } }`.", false),
		"sensitive_outputs": outputs("An object like `outputs`, of the values that were set under `no_log` or "+
			"that hold a known secret, and of `output_files`.", true),
		"sensitive_host_outputs": outputs("An object like `host_outputs`, of the values that were set under `no_log` "+
			"or that hold a known secret.", true),
		"host_keys": computedMap(types.StringType, "The pinned public key of each declared host, by name."),
	}
}

func resourceResults() attributes {
	return attributes{
		"id": computedText("An identifier that stays the same for the resource's life. `TF_ANSIBLE_RERUN` and " +
			"`TF_ANSIBLE_DRIFT` take it in place of `name`."),
		"planned_run": computedText("Why the playbook will run, on which hosts, and whether `on_host_removed` will. " +
			"It starts with the run's number, so it shows in every plan that reruns."),
		"pending_handlers": computedMap(types.ListType{ElemType: types.StringType},
			"The handlers that were notified and have not run, by host. The next run on a host runs them."),
		"handler_notifications": schema.ListNestedAttribute{
			Computed: true, MarkdownDescription: "Where each of the `pending_handlers` was notified, so that the " +
				"next run can find the place again.",
			NestedObject: schema.NestedAttributeObject{Attributes: attributes{
				"handler": computedText("The handler's name."),
				"hosts":   computedTexts("The hosts that it is pending on."),
				"key": computedText(
					"A key for the play, the handler and the task that notified it. Its form may change."),
			}},
		},
		"succeeded_at": computedText("When a run last succeeded, in RFC 3339 form. " +
			"While it is null, `on_destroy` does not run."),
		"changed_files": computedTexts("The first 100 files that changed since the last run. " +
			"Refresh fills it and a run empties it, so that a plan shows why it reruns."),
		"drift": computedMap(types.ListType{ElemType: types.StringType},
			"After a check for drift, the tasks that would change something, or why a host could not be checked. "+
				"Refresh fills it and a run empties it."),
	}
}

func computedTexts(description string) schema.Attribute {
	return schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: description}
}

func computedMap(element attr.Type, description string) schema.Attribute {
	return schema.MapAttribute{Computed: true, ElementType: element, MarkdownDescription: description}
}
