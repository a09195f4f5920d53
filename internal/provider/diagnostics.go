package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

const (
	nextApply      = "The next apply runs the playbook again."
	stuckOnDestroy = "The resource stays in state, and the next destroy runs on_destroy again. To get past it, " +
		"correct the cause,\nor set on_failure = \"continue\" in on_destroy and apply that first,\nor drop the " +
		"resource without teardown with `terraform state rm`."
	stuckOnRemoval = "The main playbook did not run. The next apply runs on_host_removed again.\n" +
		"To get past it, correct its playbook, or set on_failure = \"continue\" in on_host_removed."
)

// runDiagnostics turns a run's warnings and failure into diagnostics. next says what follows a failure.
// An excused failure is a warning, unless the run was stopped.
func runDiagnostics(result runner.Result, excused bool, next string) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, warning := range result.Warnings {
		diags.AddWarning(warning.Summary, warning.Detail)
	}
	switch failure := result.Failure; {
	case failure == nil:
	case excused && !result.Stopped:
		diags.AddWarning(failure.Summary, failure.Detail(next))
	default:
		diags.AddError(failure.Summary, failure.Detail(next))
	}
	return diags
}

// outcomeDiagnostics is runDiagnostics for a resource. stuck says how to get past a teardown that failed.
func outcomeDiagnostics(outcome converge.Outcome, excused bool, stuck string) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, failure := range outcome.Excused {
		diags.AddWarning("Teardown: "+failure.Summary,
			failure.Detail(`Its on_failure is "continue", so it does not run again.`))
	}
	result := runner.Result{Warnings: outcome.Warnings, Failure: outcome.Failure, Stopped: outcome.Stopped}
	if !outcome.InTeardown {
		return append(diags, runDiagnostics(result, excused, nextApply)...)
	}
	result.Failure.Summary = "Teardown: " + result.Failure.Summary
	return append(diags, runDiagnostics(result, false, stuck)...)
}
