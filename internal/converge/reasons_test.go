package converge

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/seed"
)

func TestMain(m *testing.M) {
	seed.ForRapid()
	_ = flag.Set("rapid.checks", "1000")
	m.Run()
}

func specOf(names ...string) Spec {
	var spec Spec
	spec.Run.ExtraVars = inventory.Vars{"port": "80"}
	for _, name := range names {
		spec.Run.Inventory.Hosts = append(spec.Run.Inventory.Hosts, inventory.Host{
			Name: name, Address: name + ".example",
		})
	}
	return spec
}

func TestReasons(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Spec, *Record)
		files  []track.Change
		want   string
		// skipped is what rerun_hosts = "changed" leaves out.
		skipped []string
	}{
		"nothing": {change: func(*Spec, *Record) {}},
		"a credential": {change: func(s *Spec, _ *Record) {
			s.Run.Inventory.Hosts[0].User, s.Run.Inventory.Hosts[0].Password = "u", "p"
		}},
		"a write-only": {change: func(s *Spec, _ *Record) { s.Run.WriteOnlyVars = inventory.Vars{"a": "b"} }},
		"null to empty": {change: func(s *Spec, _ *Record) {
			s.Triggers, s.Run.Options.ExtraArgs = map[string]any{}, []string{}
		}},
		"an ignored value": {change: func(s *Spec, _ *Record) {
			s.Run.ExtraVars["port"], s.IgnoreVars = "81", []string{"port"}
		}},
		"adoption": {change: func(_ *Spec, r *Record) { *r = Adopt(time.Now()) }},
		"create":   {change: func(_ *Spec, r *Record) { *r = Record{} }, want: "first run"},
		"a variable": {
			change: func(s *Spec, _ *Record) { s.Run.ExtraVars["port"] = "81" }, want: "changed input extra_vars:port",
		},
		"a false trigger": {change: func(s *Spec, _ *Record) { s.Triggers = false }, want: "changed input triggers"},
		"a file": {
			change: func(*Spec, *Record) {}, files: []track.Change{{Path: "site.yml"}}, want: "changed file site.yml",
		},
		"a removal": {change: func(s *Spec, _ *Record) { *s = specOf("a") }, want: "removed host b"},
		"a reorder": {
			change: func(s *Spec, _ *Record) { *s = specOf("b", "a") }, want: "the order of the hosts changed",
		},
		"a new host": {
			change: func(s *Spec, _ *Record) { *s = specOf("a", "c", "b") }, want: "added host c",
			skipped: []string{"a", "b"},
		},
		"a new machine": {
			change: func(s *Spec, _ *Record) { s.Run.Inventory.Hosts[1].InstanceID = "i" }, want: "changed host b",
			skipped: []string{"a"},
		},
		"drift": {
			change: func(_ *Spec, r *Record) { r.Drift = map[string][]string{"a": {"t"}} }, want: "drifted host a",
			skipped: []string{"b"},
		},
		"an interruption": {
			change: func(_ *Spec, r *Record) { r.Results.Status, r.Memory.Hosts[0].Current = "interrupted", false },
			want:   "unfinished host a; the last run did not succeed", skipped: []string{"b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec := specOf("a", "b")
			last := Record{
				Results: Results{Status: "ok"}, Memory: selection{}.remember(Memory{}, spec.Digests(), runner.Result{}),
			}
			c.change(&spec, &last)
			reasons := spec.Reasons(last, spec.Digests(), Findings{Files: c.files})
			if got := Describe(reasons); got != c.want {
				t.Fatalf("reasons = %q, want %q", got, c.want)
			}
			if got := slices.Sorted(maps.Keys(selectHosts(last, reasons, ChangedHosts).skip)); c.want != "" &&
				!slices.Equal(got, c.skipped) {
				t.Errorf("skipped = %v, want %v", got, c.skipped)
			}
		})
	}
}

// TestReasons_emptyPlanMeansEveryHostFinishedWithTheCurrentInputs plays edits, reverts, applies and failures
// against a model of what each host has really been given.
func TestReasons_emptyPlanMeansEveryHostFinishedWithTheCurrentInputs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// So few values make reverts common.
		value, names := rapid.SampledFrom([]string{"x", "y"}), []string{"a", "b", "c", "d"}
		spec, file, recordedFile, last := specOf("a", "b"), "x", "", Record{}
		onHost := map[string]string{}
		wanted := func(h inventory.Host) string { return fmt.Sprint(spec.Run.ExtraVars, file, h.InstanceID) }
		reasons := func() []Reason {
			var found Findings
			if file != recordedFile {
				found.Files = []track.Change{{Path: "site.yml"}}
			}
			return spec.Reasons(last, spec.Digests(), found)
		}
		t.Repeat(map[string]func(*rapid.T){
			"edit a variable": func(t *rapid.T) { spec.Run.ExtraVars = inventory.Vars{"port": value.Draw(t, "port")} },
			"edit a file":     func(t *rapid.T) { file = value.Draw(t, "file") },
			"switch the mode": func(t *rapid.T) {
				spec.RerunHosts = rapid.SampledFrom([]RerunHosts{AllHosts, ChangedHosts, AffectedHosts}).Draw(t, "mode")
			},
			"edit a host": func(t *rapid.T) {
				spec.Run.Inventory.Hosts[rapid.IntRange(0, len(spec.Run.Inventory.Hosts)-1).Draw(t,
					"host")].InstanceID = value.Draw(t, "id")
			},
			"change the hosts": func(t *rapid.T) {
				spec.Run.Inventory = specOf(rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 4, rapid.ID).Draw(t,
					"hosts")...).Run.Inventory
			},
			"apply": func(t *rapid.T) {
				if len(reasons()) == 0 {
					return
				}
				selected := selectHosts(last, reasons(), spec.RerunHosts)
				result := runner.Result{Status: runner.OK, Finished: map[string]bool{}}
				for _, host := range spec.Run.Inventory.Hosts {
					switch {
					case selected.skip[host.Name]:
					case rapid.IntRange(0, 4).Draw(t, "luck") == 0:
						onHost[host.Name], result.Status, result.Failure = "half done", runner.Failed, &report.Failure{}
					default:
						onHost[host.Name], result.Finished[host.Name] = wanted(host), true
					}
				}
				encoded, _ := selected.remember(last.Memory, spec.Digests(), result).Encode()
				memory, err := DecodeMemory(encoded)
				last, recordedFile = Record{Results: ResultsOf(result), Memory: memory}, file
				if err != nil || result.Failure == nil && len(reasons()) > 0 {
					t.Fatalf("after a success: %v, %v", reasons(), err)
				}
			},
			"": func(t *rapid.T) {
				for _, host := range spec.Run.Inventory.Hosts {
					if len(reasons()) == 0 && onHost[host.Name] != wanted(host) {
						t.Fatalf("the plan is empty, and %s has %q for %q", host.Name, onHost[host.Name], wanted(host))
					}
				}
			},
		})
	})
}
