package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// These checks are for every kind of run. plan_checks.go has those of a resource's plan, and strict.go the syntax
// check.

// checkCredentials refuses what a run could not log in with.
func (e *shared) checkCredentials(c *runConfig) diag.Diagnostics {
	ssh, node := c.spec.Run.SSH.Over(e.runner.SSH), c.root.Get("ssh")
	checkSSH(node, c.privateKeys, ssh, e.settingsKnown())
	if bastion := node.Get("bastion"); bastion.IsSet() && ssh.Bastion.Address == "" && e.settingsKnown() &&
		tfvalue.Known(bastion.Value) {
		bastion.Fail("Missing address", fmt.Errorf("set the bastion's address, here or in the provider's ssh block"))
	}
	return c.diagnostics()
}

// requireKnownSettings refuses a run that would go without one of the provider's settings.
func (e *shared) requireKnownSettings() diag.Diagnostics {
	if len(e.unknownSettings) == 0 {
		return nil
	}
	return diag.Diagnostics{diag.NewErrorDiagnostic("Provider settings are not known yet", fmt.Sprintf(
		"This would run now, and the provider's %s will be known only after apply. Add depends_on to this block, "+
			"with the resources that those values come from, so that Terraform runs it during the apply.",
		report.List(e.unknownSettings, 6)))}
}

// checkAnsible makes sure that there is an Ansible for a run.
func checkAnsible(ctx context.Context, r *runner.Runner, spec runner.Spec) diag.Diagnostics {
	if err := r.CheckAnsible(ctx, spec); err != nil {
		return diag.Diagnostics{diag.NewErrorDiagnostic("Ansible is not usable", tfvalue.Sentence(err))}
	}
	return nil
}

// checkRunnable finds at plan what would keep a run from starting.
func (e *shared) checkRunnable(ctx context.Context, spec runner.Spec) diag.Diagnostics {
	var diags diag.Diagnostics
	if !e.launcherUnknown {
		diags = checkAnsible(ctx, e.runner, spec)
	}
	for attribute, err := range e.runner.Missing(spec) {
		diags.AddAttributeWarning(path.Root(attribute), "File does not exist yet",
			tfvalue.Sentence(err)+" The run will fail, unless another resource writes it first.")
	}
	return diags
}

// warnOfWriteOnly warns when a run from state would lack a credential.
func (e *shared) warnOfWriteOnly(c *runConfig) diag.Diagnostics {
	var users, lost []string
	if c.spec.OnDestroy != nil {
		users = append(users, "on_destroy")
	}
	if c.spec.DetectDrift {
		users = append(users, "detect_drift")
	}
	ssh := c.root.Get("ssh")
	for _, credential := range []struct {
		node       tfvalue.Node
		hasDefault bool
	}{
		{ssh.Get("private_key_wo"), e.runner.SSH.HasKey()},
		{ssh.Get("passphrase_wo"), e.runner.SSH.Passphrase != ""},
		{ssh.Get("password_wo"), e.runner.SSH.Password != ""},
		{ssh.Get("bastion").Get("private_key_wo"), e.runner.SSH.Bastion.HasKey()},
		{c.root.Get("vault_passwords_wo"), len(e.runner.VaultPasswords) > 0},
		{c.root.Get("secret_vars_wo"), len(e.runner.SecretVars) > 0},
	} {
		if credential.node.IsSet() && !credential.hasDefault {
			lost = append(lost, credential.node.Place())
		}
	}
	if users == nil || lost == nil || !e.settingsKnown() {
		return nil
	}
	return diag.Diagnostics{diag.NewAttributeWarningDiagnostic(path.Root(users[0]), "Write-only values will be missing",
		fmt.Sprintf(
			"A run for %s starts from state, which never holds the write-only %s. Give what it needs in the provider "+
				"block too, which also takes ephemeral values.",
			report.List(users, 2), report.List(lost, 6)))}
}
