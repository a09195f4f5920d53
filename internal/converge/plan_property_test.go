package converge

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge/tfcli"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
)

// workflow is the command line of a plan, that of its apply, and whether the first plan comes after a refresh.
type workflow struct {
	plan, apply string
	refreshes   bool
}

var knownWorkflows = []workflow{
	{"terraform apply", "terraform apply", true},
	{"tofu apply -refresh=false", "tofu apply -refresh=false", false},
	{"terraform plan -out p", "terraform apply p -no-color", true},
	{"terraform plan -refresh=false -out=p", "terraform apply p", false},
}

// In these, the arguments are missing, or say nothing true about the refresh.
var otherWorkflows = []workflow{
	{"", "", true},
	{"", "", false},
	{"pulumi-resource-terraform 127.0.0.1:1", "pulumi-resource-terraform 127.0.0.1:1", false},
	{"terraform test", "terraform test", false},
	{"terraform apply -minimal-refresh", "terraform apply -minimal-refresh", false},
	{"terraform plan -minimal-refresh -out=p", "terraform apply p", false},
}

func invocation(line string) tfcli.Invocation {
	return tfcli.Parse(strings.Fields(line), func(string) string { return "" }, func(path string) bool {
		return path == "p"
	})
}

func drawFiles(t *rapid.T, label string) []track.Change {
	return editedSite[:rapid.IntRange(0, 1).Draw(t, label)]
}

// drawFirstPlan returns the situation of a first plan, and the files that differ from the last run's then.
func drawFirstPlan(t *rapid.T, w workflow) (Situation, []track.Change) {
	s, changed := settled(), drawFiles(t, "edited before the plan")
	s.SameFiles, s.Spec.StableOutputs = rapid.Bool().Draw(t, "same files"), rapid.Bool().Draw(t, "stable outputs")
	s.Call = Call{Refreshed: w.refreshes, CLI: invocation(w.plan)}
	s.ChangedNow = func() []track.Change { return changed }
	if w.refreshes {
		s.Refresh.Files, s.Refresh.ForSavedPlan = changed, s.Call.CLI.SavesPlan
	} else {
		s.Refresh.Files = drawFiles(t, "found by an earlier refresh")
		s.Refresh.ForSavedPlan = rapid.Bool().Draw(t, "that refresh was for a saved plan")
	}
	return s, changed
}

func TestDecide_aFirstPlanIsEmptyOnlyIfTheFilesAreUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := rapid.SampledFrom(slices.Concat(knownWorkflows, otherWorkflows)).Draw(t, "workflow")
		if s, changed := drawFirstPlan(t, w); len(changed) > 0 && !Decide(s).Runs {
			t.Fatal("the plan is empty")
		}
	})
}

// Between the two plans, unknown values become known and, where a refresh tells the two apart, files may be edited or
// restored. Elsewhere such an edit ends in Terraform's own error, which runs nothing.
func TestDecide_thePlanAtApplyNeverContradictsTheFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(what string) bool { return rapid.Bool().Draw(t, what) }
		w := rapid.SampledFrom(slices.Concat(knownWorkflows, otherWorkflows)).Draw(t, "workflow")
		first, _ := drawFirstPlan(t, w)
		if first.Call.SavesStaleRefresh(first.Refresh) && len(Differing(first.Refresh.Files, first.ChangedNow())) > 0 {
			return // That plan is an error.
		}
		if draw("a host without a pin") {
			delete(first.Last.Results.HostKeys, "b")
		}
		second := first
		second.Call = Call{CLI: invocation(w.apply)}
		second.Spec.Run.Inventory = specOf("a", "b").Run.Inventory
		if w.refreshes && w.plan != "" && first.SameFiles {
			atApply := drawFiles(t, "edited before the apply")
			second.ChangedNow = func() []track.Change { return atApply }
			second.WrittenByApply = func(track.Change) bool { return !second.Call.CLI.AppliesSavedPlan }
		}
		switch rapid.SampledFrom([]string{"nothing", "trigger", "machine", "no rerun"}).Draw(t, "unknown") {
		case "trigger":
			first.Unknown = Unknown{Shared: true, Anything: true}
			if draw("it differs") {
				second.Spec.Triggers = "new"
			}
		case "machine":
			a := map[string]bool{"a": true}
			first.Unknown = Unknown{Hosts: a, Machines: a, Anything: true}
			if draw("it differs") {
				second.Spec.Run.Inventory.Hosts[0].InstanceID = "new"
			}
		case "no rerun":
			first.Unknown = Unknown{Anything: true}
		}
		wantConsistent(t, Decide(first), Decide(second), second.Last)
	})
}

func wantConsistent(t *rapid.T, planned, again Plan, last Record) {
	switch {
	case !planned.Runs && again.Runs, planned.PlannedRun != "" && again.PlannedRun != planned.PlannedRun:
		t.Fatalf("%+v, and then %+v", planned, again)
	case planned.Runs && again.Runs &&
		(planned.KeepsHostOutputs && !again.KeepsHostOutputs || planned.KeepsOutputs && !again.KeepsOutputs):
		t.Fatal("the outputs became unknown")
	}
	for host, kept := range planned.KeepsHostKey {
		keptAgain, listed := again.KeepsHostKey[host]
		if !again.Runs {
			_, listed = last.Results.HostKeys[host]
		}
		if !listed && !kept || kept && again.Runs && !keptAgain {
			t.Fatalf("the key of %s: %v, and then %+v", host, planned.KeepsHostKey, again)
		}
	}
}
