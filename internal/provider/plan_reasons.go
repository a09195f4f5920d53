package provider

import (
	"cmp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// warnOfMissingFiles says why a file counts where its path does not.
func warnOfMissingFiles(plan converge.Plan) diag.Diagnostics {
	var notes []string
	for _, reason := range plan.Reasons {
		if reason.Why != "" && len(notes) < 10 {
			notes = append(notes, reason.Subject+": "+reason.Why)
		}
	}
	if notes == nil {
		return nil
	}
	detail := strings.Join(notes, "\n") + "\n\n" + converge.MissingFilesAdvice(plan.Reasons)
	return diag.Diagnostics{diag.NewWarningDiagnostic("Files are missing or cannot be read", strings.TrimSpace(detail))}
}

// mostResultsInAShortPlan is how many hosts' results Terraform can print before planned_run has scrolled away.
const mostResultsInAShortPlan = 10

// explainRun gives the reasons for a run at the end of the plan, where planned_run cannot hold them or is hard to find.
func explainRun(s converge.Situation, plan converge.Plan, config *runConfig) diag.Diagnostics {
	isLong := len(s.Last.Results.Hosts) > mostResultsInAShortPlan && !config.input("record_results").IsSet()
	if plan.PlannedRun != "" && !isLong {
		return nil
	}
	detail := cmp.Or(plan.PlannedRun, describeUnknownRun(s, plan, config))
	if isLong {
		detail += "\n\nThe plan is long because results has an entry for each host. To keep only the hosts that " +
			"failed, " +
			`set record_results = "failed". Setting it to "all" ends this note too.`
	}
	return diag.Diagnostics{diag.NewWarningDiagnostic("Why "+config.spec.Run.Label()+" may run", detail)}
}

func describeUnknownRun(s converge.Situation, plan converge.Plan, config *runConfig) string {
	var files, replaced, sentences []string
	var others []converge.Reason
	for _, reason := range plan.Reasons {
		if reason.Cause == converge.FileChanged {
			files = append(files, reason.Subject)
		} else if !mayRestOnUnknown(reason, config.unknown) {
			others = append(others, reason)
		}
	}
	for _, host := range s.Last.Memory.Hosts {
		if config.unknown.Machines[host.Name] {
			replaced = append(replaced, host.Name)
		}
	}
	if files != nil {
		sentences = append(sentences, "The playbook runs again because of "+report.List(files, 20)+".")
	}
	if others != nil {
		sentences = append(sentences, "It runs for these reasons: "+converge.Describe(others)+".")
	}
	if replaced != nil {
		sentences = append(sentences, "The machine of "+report.List(replaced, 10)+
			" is known only after apply, as when it is replaced.")
	}
	if replaced != nil && s.Spec.OnHostRemoved != nil {
		sentences = append(sentences,
			"If it gets another address and instance_id, on_host_removed runs on the old one first.")
	}
	unknown := config.unknownInputs(func(_ string, input converge.Input) bool {
		return input.Effect != converge.NoRerun
	})
	if len(unknown) > 0 {
		sentences = append(sentences, "It runs if what is not known yet in "+report.List(unknown, 6)+
			" turns out to have changed.")
	}
	return strings.TrimSpace(strings.Join(sentences, " ") + " " + plan.Hosts)
}

// mayRestOnUnknown tells whether a reason may only be that an unknown value differs from every stored one.
func mayRestOnUnknown(reason converge.Reason, unknown converge.Unknown) bool {
	switch reason.Cause {
	case converge.InputChanged:
		return unknown.Shared || unknown.HostSet
	case converge.HostChanged, converge.NewMachine:
		return unknown.Hosts[reason.Subject]
	case converge.HostRemoved:
		return unknown.HostSet
	}
	return false
}
