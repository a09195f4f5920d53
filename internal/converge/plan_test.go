package converge

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/tfcli"
)

var editedSite = []fingerprint.Change{{Path: "site.yml"}}

// settled returns the situation of a refreshed plan after a run that succeeded on the hosts a and b.
func settled() Situation {
	spec := specOf("a", "b")
	last := Record{
		Results:     Results{Status: "ok", HostKeys: map[string]string{"a": "k", "b": "k"}},
		SucceededAt: time.Now(), Memory: selection{}.remember(Memory{Runs: 1}, spec.Digests(), runner.Result{}),
	}
	return Situation{
		Last: last, Previous: specOf("a", "b"), Spec: spec, SameFiles: true, Refresh: &Findings{},
		ChangedNow: func() []fingerprint.Change { return nil }, PlanSaw: func([]fingerprint.Change) bool { return true },
	}
}

func TestDecide(t *testing.T) {
	const keeps, unknown, onAll = "", "(unknown)", ". On all hosts, of which 2 declared: a and b."
	editOnDisk := func(s *Situation) { s.ChangedNow = func() []fingerprint.Change { return editedSite } }
	move := func(s *Situation) { s.SameFiles, s.Edited, s.Last.ChangedFiles = false, true, []string{"old.yml"} }
	for name, c := range map[string]struct {
		change func(*Situation)
		want   string
	}{
		"nothing":                 {func(*Situation) {}, keeps},
		"create":                  {func(s *Situation) { s.Last = Record{} }, "Run 1: first run" + onAll},
		"create, hosts unknown":   {func(s *Situation) { s.Last, s.Unknown.HostSet = Record{}, true }, unknown},
		"adoption":                {func(s *Situation) { s.Last, s.Unknown.Shared = Adopt(time.Now()), true }, keeps},
		"file found by refresh":   {func(s *Situation) { s.Refresh.Files = editedSite }, "Run 2: changed file site.yml" + onAll},
		"file edited since":       {editOnDisk, keeps},
		"file, no refresh":        {func(s *Situation) { editOnDisk(s); s.Refresh = nil }, unknown},
		"inline playbook":         {func(s *Situation) { s.Spec.Run.Playbook.Content = "x" }, "Run 2: changed file playbook_content" + onAll},
		"requested":               {func(s *Situation) { s.Refresh.Requested = true }, "Run 2: TF_ANSIBLE_RERUN names it" + onAll},
		"name of a secret":        {func(s *Situation) { s.Spec.Run.SecretVars = map[string]any{"x": "1", "y": "2"} }, "Run 2: changed input secret_vars" + onAll},
		"move":                    {move, keeps},
		"move and edit":           {func(s *Situation) { move(s); editOnDisk(s) }, unknown},
		"another playbook":        {func(s *Situation) { s.SameFiles = false }, unknown},
		"unknown variable":        {func(s *Situation) { s.Unknown.Shared = true }, unknown},
		"unknown old host":        {func(s *Situation) { s.Unknown.Hosts = map[string]bool{"a": true} }, unknown},
		"unknown that never runs": {func(s *Situation) { s.Unknown.Anything, s.Edited = true, true }, keeps},
		"unknown new host": {func(s *Situation) {
			s.Spec, s.Unknown.Hosts = specOf("a", "b", "c"), map[string]bool{"c": true}
			s.Spec.RerunHosts = ChangedHosts
		}, "Run 2: added host c. On 1 of 3 hosts: c."},
		"affected": {func(s *Situation) {
			s.Spec.RerunHosts, s.Refresh.Files = AffectedHosts, []fingerprint.Change{{Path: "db.j2", Hosts: []string{"b"}}}
		}, "Run 2: changed file db.j2. On 1 of 2 hosts: b."},
	} {
		s := settled()
		c.change(&s)
		plan := Decide(s)
		got := plan.PlannedRun
		if plan.Runs && got == "" {
			got = unknown
		}
		if got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestDecide_keepsKnownWhatCannotChange(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Situation)
		want   string
	}{
		"a variable":       {func(*Situation) {}, "true true map[a:true b:true]"},
		"not asked to":     {func(s *Situation) { s.Spec.StableOutputs = false }, "false false map[a:true b:true]"},
		"never succeeded":  {func(s *Situation) { s.Last.SucceededAt = time.Time{} }, "false false map[a:true b:true]"},
		"a new machine":    {func(s *Situation) { s.Spec.Run.Inventory.Hosts[0].InstanceID = "i" }, "true false map[a:false b:true]"},
		"a new host key":   {func(s *Situation) { s.Spec.Run.Inventory.Hosts[0].HostKey = "k2" }, "true true map[a:false b:true]"},
		"another port":     {func(s *Situation) { s.Spec.Run.SSH.Port = 2 }, "true true map[a:false b:false]"},
		"a host leaves":    {func(s *Situation) { s.Spec.Run.Inventory = specOf("a").Run.Inventory }, "true false map[a:true]"},
		"a host, unpinned": {func(s *Situation) { delete(s.Last.Results.HostKeys, "b") }, "true true map[a:true b:false]"},
		"unknown hosts":    {func(s *Situation) { s.Unknown.HostSet = true }, "true false map[]"},
	} {
		s := settled()
		s.Spec.StableOutputs, s.Spec.Triggers = true, "new"
		c.change(&s)
		plan := Decide(s)
		if got := fmt.Sprint(plan.KeepsOutputs, plan.KeepsHostOutputs, plan.KeepsHostKey); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

// Between the two plans, unknown values become known and files may be edited or restored.
func TestDecide_thePlanAtApplyNeverContradictsTheFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(what string) bool { return rapid.Bool().Draw(t, what) }
		files := func(what string) []fingerprint.Change { return editedSite[:rapid.IntRange(0, 1).Draw(t, what)] }
		first, atPlan, atApply := settled(), files("edited before the plan"), files("edited before the apply")
		first.SameFiles, first.Spec.StableOutputs = draw("same files"), draw("stable outputs")
		first.Refresh.Files = files("found by refresh")
		for _, change := range first.Refresh.Files {
			first.Last.ChangedFiles = append(first.Last.ChangedFiles, change.Path)
		}
		if draw("no refresh") {
			first.Refresh = nil
		}
		if draw("a host without a pin") {
			delete(first.Last.Results.HostKeys, "b")
		}
		first.Edited = !first.SameFiles || draw("edited")
		second := first
		second.Spec.Run.Inventory = specOf("a", "b").Run.Inventory
		switch rapid.SampledFrom([]string{"nothing", "trigger", "machine", "no rerun"}).Draw(t, "unknown") {
		case "trigger":
			first.Unknown, first.Edited = Unknown{Shared: true, Anything: true}, true
			if draw("it differs") {
				second.Spec.Triggers, second.Edited = "new", true
			}
		case "machine":
			a := map[string]bool{"a": true}
			first.Unknown, first.Edited = Unknown{Hosts: a, Machines: a, Anything: true}, true
			if draw("it differs") {
				second.Spec.Run.Inventory.Hosts[0].InstanceID, second.Edited = "new", true
			}
		case "no rerun":
			first.Unknown, first.Edited = Unknown{Anything: true}, true
		}
		first.ChangedNow = func() []fingerprint.Change { return atPlan }
		second.ChangedNow = func() []fingerprint.Change { return atApply }
		second.PlanSaw = func([]fingerprint.Change) bool { return false }

		planned, again := Decide(first), Decide(second)
		switch {
		case !planned.Runs && !first.Edited:
			// There is no update, and no second plan.
		case !planned.Runs && again.Runs, planned.PlannedRun != "" && again.PlannedRun != planned.PlannedRun:
			t.Fatalf("%+v, and then %+v", planned, again)
		case planned.Runs && again.Runs && planned.KeepsHostOutputs && !again.KeepsHostOutputs:
			t.Fatal("the outputs became unknown")
		}
		for host, kept := range planned.KeepsHostKey {
			keptAgain, listed := again.KeepsHostKey[host]
			if !again.Runs {
				_, listed = second.Last.Results.HostKeys[host]
			}
			if !listed || kept && again.Runs && !keptAgain {
				t.Fatalf("the key of %s: %v, and then %+v", host, planned.KeepsHostKey, again)
			}
		}
	})
}

func TestRefresh_isStoredWithEachSetOfHostsOnce(t *testing.T) {
	refresh := Refresh{ForSavedPlan: true, Findings: Findings{Requested: true, Files: []fingerprint.Change{
		{Path: "a", Hosts: []string{"db-1"}, Digest: "1"}, {Path: "b", Why: "missing"}, {Path: "c", Hosts: []string{"db-1"}}, {Path: "d", Hosts: []string{}},
	}}}
	encoded, _ := refresh.Encode()
	if decoded, err := DecodeRefresh(encoded); err != nil || !reflect.DeepEqual(decoded, refresh) || strings.Count(string(encoded), "db-1") != 1 {
		t.Errorf("%s gave %+v, %v", encoded, decoded, err)
	}
	if encoded, _ := (Refresh{}).Encode(); encoded != nil {
		t.Errorf("an empty refresh is stored as %s", encoded)
	}
}

func TestRefresh_countsAlikeForAPlanAndItsApply(t *testing.T) {
	for _, stored := range []Refresh{{}, {ForSavedPlan: true}} {
		plan, apply := tfcli.Invocation{Command: "plan", SavesPlan: true, NoRefresh: true}, tfcli.Invocation{Command: "apply", AppliesSavedPlan: true}
		if stored.Counts(plan) != stored.Counts(apply) || stored.Counts(apply) != stored.ForSavedPlan {
			t.Errorf("%+v counts differently for a saved plan and its apply", stored)
		}
		if !stored.Counts(tfcli.Invocation{Command: "apply"}) || stored.Counts(tfcli.Invocation{Command: "apply", NoRefresh: true}) {
			t.Errorf("%+v counts without regard to -refresh", stored)
		}
	}
}

func TestIsRequested(t *testing.T) {
	for value, want := range map[string]bool{"site": true, "db, Site\r": true, "ALL": true, "sites": false, ",": false} {
		if got := IsRequested(value, "site"); got != want {
			t.Errorf("%q gave %v", value, got)
		}
	}
}
