package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

const (
	nextApply      = "The next apply runs the playbook again."
	stuckOnDestroy = "The resource stays in state, and the next destroy runs on_destroy again. To get past it, correct the playbook's file, or apply with " +
		"on_failure = \"continue\" in on_destroy,\nor drop the resource without teardown with `terraform state rm`."
	stuckOnRemoval = "The main playbook did not run. The next apply runs on_host_removed again.\n" +
		"To get past it, correct its playbook, or set on_failure = \"continue\" in on_host_removed."
)

// explain turns a run's warnings and failure into diagnostics. Ctrl-C is never excused.
func explain(ctx context.Context, warnings []report.Warning, failure *report.Failure, excused bool, next string) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, warning := range warnings {
		diags.AddWarning(warning.Summary, warning.Detail)
	}
	switch {
	case failure == nil:
	case excused && ctx.Err() == nil:
		diags.AddWarning(failure.Summary, failure.Detail(next))
	default:
		diags.AddError(failure.Summary, failure.Detail(next))
	}
	return diags
}

// explainOutcome is explain for a resource. stuck says how to get past a teardown that failed.
func explainOutcome(ctx context.Context, outcome converge.Outcome, excused bool, stuck string) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, failure := range outcome.Excused {
		diags.AddWarning("Teardown: "+failure.Summary, failure.Detail("Its on_failure is \"continue\", so it does not run again."))
	}
	if !outcome.InTeardown {
		return append(diags, explain(ctx, outcome.Warnings, outcome.Failure, excused, nextApply)...)
	}
	outcome.Failure.Summary = "Teardown: " + outcome.Failure.Summary
	return append(diags, explain(ctx, outcome.Warnings, outcome.Failure, false, stuck)...)
}

// checkCredentials refuses what a run could not log in with.
func (e *engine) checkCredentials(c *runConfig) diag.Diagnostics {
	ssh, node := c.SSH.Over(e.SSH), c.root.Get("ssh")
	checkSSH(node, c.hostKeys, ssh, e.settled)
	if bastion := node.Get("bastion"); bastion.IsSet() && ssh.Bastion.Address == "" && e.settled && tfvalue.Known(bastion.Value) {
		bastion.Fail("Missing address", fmt.Errorf("set the bastion's address, here or in the provider's ssh block"))
	}
	return c.diagnostics()
}

// checkRunnable finds at plan what would keep a run from starting.
func (e *engine) checkRunnable(ctx context.Context, c *runConfig) diag.Diagnostics {
	var diags diag.Diagnostics
	if !e.binDirUnknown {
		if err := e.Check(ctx, c.Spec.Spec); err != nil {
			diags.AddError("Ansible is not usable", tfvalue.Sentence(err))
		}
	}
	for attribute, err := range e.Missing(c.Spec.Spec) {
		diags.AddAttributeWarning(path.Root(attribute), "File does not exist yet",
			tfvalue.Sentence(err)+" The run will fail, unless another resource writes it first.")
	}
	return diags
}

// warnOfWriteOnly warns when a run from state would lack a credential.
func (e *engine) warnOfWriteOnly(c *runConfig) diag.Diagnostics {
	var users, lost []string
	if c.OnDestroy != nil {
		users = append(users, "on_destroy")
	}
	if c.detectDrift {
		users = append(users, "detect_drift")
	}
	ssh := c.root.Get("ssh")
	for _, credential := range []struct {
		node       tfvalue.Node
		hasDefault bool
	}{
		{ssh.Get("private_key_wo"), e.SSH.HasKey()},
		{ssh.Get("passphrase_wo"), e.SSH.Passphrase != ""},
		{ssh.Get("password_wo"), e.SSH.Password != ""},
		{ssh.Get("bastion").Get("private_key_wo"), e.SSH.Bastion.HasKey()},
		{c.root.Get("vault_passwords_wo"), len(e.VaultPasswords) > 0},
		{c.root.Get("secret_vars_wo"), len(e.SecretVars) > 0},
	} {
		if credential.node.IsSet() && !credential.hasDefault {
			lost = append(lost, credential.node.Place())
		}
	}
	if users == nil || lost == nil || !e.settled {
		return nil
	}
	return diag.Diagnostics{diag.NewAttributeWarningDiagnostic(path.Root(users[0]), "Write-only values will be missing", fmt.Sprintf(
		"A run for %s starts from state, which never holds the write-only %s. Give what it needs in the provider block too, which also takes ephemeral values.",
		report.List(users, 2), report.List(lost, 6)))}
}

// explainPreview shows what a run would change.
func explainPreview(name string, result runner.Result) diag.Diagnostic {
	hosts, tasks := map[string][]string{}, result.ChangedTasks
	for _, host := range slices.Sorted(maps.Keys(result.Changes)) {
		for _, task := range result.Changes[host] {
			hosts[task] = append(hosts[task], host)
		}
	}
	lines := []string{"Check mode found no task that would change anything."}
	if len(tasks) > 0 {
		lines = []string{"Check mode found that these tasks would change something:\n"}
	}
	for _, task := range tasks {
		lines = append(lines, fmt.Sprintf("  %s: %s", task, report.List(hosts[task], 5)))
	}
	if result.Diffs != "" {
		lines = append(lines, "", report.Indent(strings.TrimRight(result.Diffs, "\n"), 2))
	}
	return diag.NewWarningDiagnostic("Preview of "+name, strings.Join(append(lines, "", "  Log: "+result.LogFile), "\n"))
}
