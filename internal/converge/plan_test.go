package converge

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

var editedSite = []track.Change{{Path: "site.yml"}}

// settled returns the situation of a refreshed plan after a run that succeeded on the hosts a and b.
func settled() Situation {
	spec := specOf("a", "b")
	last := Record{
		Results:     Results{Status: "ok", HostKeys: map[string]string{"a": "k", "b": "k"}},
		SucceededAt: time.Now(), Memory: selection{}.remember(Memory{Runs: 1}, spec.Digests(), runner.Result{}),
	}
	return Situation{
		Last: last, Previous: specOf("a", "b"), Spec: spec, SameFiles: true, Call: Call{Refreshed: true},
		ChangedNow: func() []track.Change { return nil }, WrittenByApply: func(track.Change) bool { return false },
	}
}

func TestDecide(t *testing.T) {
	const keeps, unknown, onAll = "", "(unknown)", ". On all 2 hosts: a and b."
	editOnDisk := func(s *Situation) { s.ChangedNow = func() []track.Change { return editedSite } }
	move := func(s *Situation) { s.SameFiles = false }
	for name, c := range map[string]struct {
		change func(*Situation)
		want   string
	}{
		"nothing":               {func(*Situation) {}, keeps},
		"create":                {func(s *Situation) { s.Last = Record{} }, "Run 1: first run" + onAll},
		"create, hosts unknown": {func(s *Situation) { s.Last, s.Unknown.HostSet = Record{}, true }, unknown},
		"adoption":              {func(s *Situation) { s.Last, s.Unknown.Shared = Adopt(time.Now()), true }, keeps},
		"file found by refresh": {
			func(s *Situation) { s.Refresh.Files = editedSite }, "Run 2: changed file site.yml" + onAll,
		},
		"file edited since": {editOnDisk, keeps},
		"file, no refresh":  {func(s *Situation) { editOnDisk(s); s.Call = Call{} }, unknown},
		"inline playbook": {
			func(s *Situation) { s.Spec.Run.Playbook.Content = "x" }, "Run 2: changed file playbook_content" + onAll,
		},
		"requested": {
			func(s *Situation) { s.Refresh.Requested = true }, "Run 2: TF_ANSIBLE_RERUN names it" + onAll,
		},
		"name of a secret": {
			func(s *Situation) { s.Spec.Run.SecretVars = map[string]any{"x": "1", "y": "2"} },
			"Run 2: changed input secret_vars" + onAll,
		},
		"move":                    {move, keeps},
		"move and edit":           {func(s *Situation) { move(s); editOnDisk(s) }, unknown},
		"unknown variable":        {func(s *Situation) { s.Unknown.Shared = true }, unknown},
		"unknown old host":        {func(s *Situation) { s.Unknown.Hosts = map[string]bool{"a": true} }, unknown},
		"unknown that never runs": {func(s *Situation) { s.Unknown.Anything = true }, keeps},
		"unknown new host": {func(s *Situation) {
			s.Spec, s.Unknown.Hosts = specOf("a", "b", "c"), map[string]bool{"c": true}
			s.Spec.RerunHosts = ChangedHosts
		}, "Run 2: added host c. On 1 of 3 hosts: c."},
		"limit": {
			func(s *Situation) { s.Spec.Run.Limit = []string{"*:!b"} },
			"Run 2: changed input limit. On 1 of 2 hosts: a.",
		},
		"limit with a range": {
			func(s *Situation) { s.Spec.Run.Limit = []string{"all[0]"} },
			"Run 2: changed input limit. On the hosts that limit selects (all[0]).",
		},
		"affected": {func(s *Situation) {
			s.Spec.RerunHosts, s.Refresh.Files = AffectedHosts, []track.Change{{Path: "db.j2", Hosts: []string{"b"}}}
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
		"a variable":      {func(*Situation) {}, "true true map[a:true b:true]"},
		"not asked to":    {func(s *Situation) { s.Spec.StableOutputs = false }, "false false map[a:true b:true]"},
		"never succeeded": {func(s *Situation) { s.Last.SucceededAt = time.Time{} }, "false false map[a:true b:true]"},
		"a new machine": {
			func(s *Situation) { s.Spec.Run.Inventory.Hosts[0].InstanceID = "i" }, "false false map[a:false b:true]",
		},
		"a new host key": {
			func(s *Situation) { s.Spec.Run.Inventory.Hosts[0].HostKey = "k2" }, "true true map[a:false b:true]",
		},
		"another port": {func(s *Situation) { s.Spec.Run.SSH.Port = 2 }, "true true map[a:false b:false]"},
		"a host leaves": {
			func(s *Situation) { s.Spec.Run.Inventory = specOf("a").Run.Inventory }, "true false map[a:true]",
		},
		"a host, unpinned": {
			func(s *Situation) { delete(s.Last.Results.HostKeys, "b") }, "true true map[a:true b:true]",
		},
		"unknown hosts": {func(s *Situation) { s.Unknown.HostSet = true }, "false false map[]"},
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

func TestRefresh_isStoredWithEachSetOfHostsOnce(t *testing.T) {
	refresh := Refresh{ForSavedPlan: true, Findings: Findings{Requested: true, Files: []track.Change{
		{Path: "a", Hosts: []string{"db-1"}, Digest: "1"}, {Path: "b", Why: "missing"},
		{Path: "c", Hosts: []string{"db-1"}}, {Path: "d", Hosts: []string{}},
	}}}
	encoded, _ := refresh.Encode()
	if decoded, err := DecodeRefresh(encoded); err != nil || !reflect.DeepEqual(decoded, refresh) ||
		strings.Count(string(encoded), "db-1") != 1 {
		t.Errorf("%s gave %+v, %v", encoded, decoded, err)
	}
	if encoded, _ := (Refresh{}).Encode(); encoded != nil {
		t.Errorf("an empty refresh is stored as %s", encoded)
	}
}

func TestLists(t *testing.T) {
	for value, want := range map[string]bool{
		"site": true, "db, Site\r": true, "ALL": true, "sites": false, ",": false,
	} {
		if got := Lists(value, AllRuns, "site"); got != want {
			t.Errorf("%q gave %v", value, got)
		}
	}
}
