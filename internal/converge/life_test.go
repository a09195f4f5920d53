package converge

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge/tfcli"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/scripted"
)

// life is a resource whose controllers are scripted.
type life struct {
	Converger
	t        *testing.T
	launcher *scripted.Launcher
	// broken holds "event host" for each host on which the playbook for that event fails.
	broken map[string]bool
	record Record
	spec   Spec
}

func newLife(t *testing.T) *life {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	l := &life{Converger: Converger{Handover: new(Handover)}, t: t, broken: map[string]bool{}}
	l.launcher = &scripted.Launcher{Script: func(j job.Job, _ *stream.Stream) []event.Event {
		var events []event.Event
		for _, host := range scripted.Hosts(j) {
			status := event.Changed
			if l.broken[eventOf(j)+" "+host] {
				status = event.Failed
			}
			events = append(events, event.LoggedIn{Host: host, Pins: []job.Pin{{Keys: "key of " + host}}},
				event.Output{Host: host, Owner: host, Name: "event", Value: eventOf(j)})
			events = append(events, scripted.Task(host, "t", status)...)
		}
		return scripted.Playbook(scripted.Hosts(j), events)
	}}
	l.Runner = &runner.Runner{
		Launcher: l.launcher, Root: root, DataDir: root + "/.terraform", LogDir: root + "/.terraform",
		Stop: t.Context(),
	}
	l.write("site.yml", "one")
	return l
}

func eventOf(j job.Job) string {
	var vars struct {
		Run struct{ Event json.RawMessage } `json:"terraform_run"`
	}
	_ = json.Unmarshal(j.Vars[len(j.Vars)-1].Values, &vars)
	words := strings.Split(string(vars.Run.Event), `"`)
	return words[len(words)-2]
}

func (l *life) write(name, content string) {
	if err := os.WriteFile(l.Runner.Abs(name), []byte(content), 0o644); err != nil {
		l.t.Fatal(err)
	}
}

func siteOf(hosts ...string) Spec {
	spec := specOf(hosts...)
	spec.Run.Playbook.Path = "site.yml"
	return spec
}

// update applies a spec, and takes the memory through its stored form.
func (l *life) update(spec Spec, plan Approved) Outcome {
	record, outcome := l.Update(l.t.Context(), l.record, l.spec, spec, plan)
	encoded, _ := record.Memory.Encode()
	record.Memory, _ = DecodeMemory(encoded)
	l.record, l.spec, l.Handover = record, spec, new(Handover)
	return outcome
}

func (l *life) apply(spec Spec) Outcome { return l.update(spec, Approved{Runs: true}) }

// wantRuns wants the runs since it was last called, each as its event and its hosts.
func (l *life) wantRuns(want ...string) {
	l.t.Helper()
	var got []string
	for _, j := range l.launcher.Jobs() {
		got = append(got, eventOf(j)+" "+strings.Join(scripted.Hosts(j), " "))
	}
	if !slices.Equal(got, want) {
		l.t.Errorf("runs = %q, want %q", got, want)
	}
}

func TestApply_partialRunKeepsTheResultsOfTheOtherHosts(t *testing.T) {
	l, spec := newLife(t), siteOf("a", "b")
	spec.RerunHosts = ChangedHosts
	l.apply(siteOf("a"))
	l.broken["update b"] = true
	if outcome := l.apply(spec); outcome.Failure == nil ||
		l.record.PlannedRun != "Run 2: added host b. On 1 of 2 hosts: b." {
		t.Errorf("got %v and %q", outcome.Failure, l.record.PlannedRun)
	}
	clear(l.broken)
	l.apply(spec)
	l.apply(spec)
	l.wantRuns("create a", "update b", "update b")
	results := l.record.Results
	if got := fmt.Sprint(results.Outputs, results.HostKeys, results.Hosts["a"].Status); got !=
		"map[a:map[event:{create false}] b:map[event:{update false}]] map[a:key of a b:key of b]changed" {
		t.Errorf("got %s", got)
	}
}

func TestApply_recordsOnlyTheHostsThatFailedIfAskedTo(t *testing.T) {
	l, spec := newLife(t), siteOf("a", "b")
	spec.RecordFailedOnly, l.broken["create b"] = true, true
	l.apply(spec)
	if hosts := l.record.Results.Hosts; len(hosts) != 1 || hosts["b"].Status != "failed" ||
		!l.record.SucceededAt.IsZero() {
		t.Errorf("got %v", l.record)
	}
}

func TestTeardown_aHostIsRemovedOnceWhateverFailsAfterIt(t *testing.T) {
	l := newLife(t)
	with := func(hosts ...string) Spec {
		spec := siteOf(hosts...)
		spec.OnDestroy, spec.OnHostRemoved = &Teardown{Playbook: spec.Run.Playbook}, &Teardown{Playbook: runner.Playbook{Content: "[]"}}
		return spec
	}
	l.apply(with("a", "b"))
	l.broken["host_removed b"], l.broken["destroy a"] = true, true
	if outcome := l.apply(with("a")); !outcome.InTeardown ||
		!strings.HasSuffix(l.record.PlannedRun, "on_host_removed runs first, on b.") {
		t.Errorf("got %+v and %q", outcome, l.record.PlannedRun)
	}
	l.wantRuns("create a b", "host_removed b")

	delete(l.broken, "host_removed b")
	var outcome Outcome
	l.record.Memory, outcome = l.Destroy(t.Context(), l.record, l.spec)
	l.spec.OnDestroy.Continue = true
	if _, excused := l.Destroy(t.Context(), l.record, l.spec); outcome.Failure == nil || excused.Failure != nil ||
		len(excused.Excused) != 1 {
		t.Errorf("got %+v, and then %+v", outcome, excused)
	}
	l.wantRuns("host_removed b", "destroy a", "destroy a")
}

func TestUpdate_namesTheFilesThatChangedSinceThePlan(t *testing.T) {
	l := newLife(t)
	l.apply(siteOf("a"))
	l.write("site.yml", "two")
	planned := Refresh{Findings: Findings{Files: l.ChangedFiles(l.record, l.spec, l.spec)}}
	l.write("site.yml", "three")
	startedIn := func(d time.Duration) Call {
		return Call{CLI: tfcli.Invocation{Command: tfcli.Apply, Started: time.Now().Add(d)}}
	}
	later, earlier := startedIn(time.Minute), startedIn(-time.Minute)

	if outcome := l.update(l.spec, Approved{Runs: true, Refresh: planned, Call: later}); outcome.Ran ||
		outcome.Failure == nil {
		t.Errorf("a run gave %+v", outcome)
	}
	outcome := l.update(l.spec, Approved{Call: later})
	if outcome.Ran || !strings.Contains(fmt.Sprint(outcome.Failure), "another version of site.yml") {
		t.Errorf("an update without a run gave %+v", outcome)
	}
	if outcome := l.update(l.spec, Approved{Runs: true, Refresh: planned, Call: earlier}); !outcome.Ran ||
		outcome.Warnings != nil {
		t.Errorf("a file that this apply wrote gave %+v", outcome)
	}
}

func TestUpdate_adoptsWithoutRunningAndChecksWithoutChanging(t *testing.T) {
	l, spec := newLife(t), siteOf("a")
	l.record = Adopt(time.Now())
	if outcome := l.update(spec, Approved{}); outcome.Ran || l.record.Phase() != Tracked ||
		len(spec.Reasons(l.record, spec.Digests(), Findings{})) > 0 {
		t.Errorf("got %+v and %+v", outcome, l.record)
	}
	l.CheckSyntax(t.Context(), spec)
	l.Preview(t.Context(), l.record, spec, spec, nil)
	if drift, _ := l.DetectDrift(t.Context(), l.record, spec); len(drift["a"]) != 1 {
		t.Errorf("got %v", drift)
	}
	var purposes []job.Purpose
	for _, j := range l.launcher.Jobs() {
		purposes = append(purposes, j.Purpose)
	}
	if want := []job.Purpose{job.DiscoverFiles, job.CheckSyntax, job.Check, job.Check}; !slices.Equal(purposes, want) {
		t.Errorf("got %v", purposes)
	}
}

func TestHandover_goesToAReplacementOnTheSameMachines(t *testing.T) {
	l := newLife(t)
	pending := []job.Notification{{Host: "a"}, {Host: "b"}, {Host: "localhost"}}
	_, outcome := l.Destroy(t.Context(), Record{PendingHandlers: pending}, siteOf("a", "b"))
	if len(outcome.Warnings) != 1 {
		t.Errorf("the deletion did not name them: %+v", outcome)
	}
	staging := siteOf("a")
	staging.Run.Inventory.Hosts[0].Address = "staging.example"
	for _, other := range []Spec{siteOf("c"), staging} {
		if got := l.Handover.inherit(l.scopeOf(other)).PendingHandlers; got != nil {
			t.Errorf("another run took %v", got)
		}
	}
	if got := l.Handover.inherit(l.scopeOf(siteOf("a"))).PendingHandlers; !slices.Equal(got,
		[]job.Notification{pending[0], pending[2]}) {
		t.Errorf("got %v", got)
	}
}

func TestInventoryDir_staysWhereItWas(t *testing.T) {
	l, spec := newLife(t), siteOf("a")
	l.write("hosts", "")
	if err := os.Mkdir(l.Runner.Abs("inventory"), 0o755); err != nil {
		t.Fatal(err)
	}
	dirOfRun := func(files ...string) string {
		spec.Run.InventoryFiles, spec.Triggers = files, fmt.Sprint(l.record.Memory.Runs)
		l.apply(spec)
		return strings.TrimPrefix(l.launcher.Jobs()[0].Inventory.Dir, l.Runner.Root)
	}
	if first, next := dirOfRun("inventory"), dirOfRun("hosts", "inventory"); first != "/inventory" || next != first {
		t.Errorf("got %q, and then %q", first, next)
	}
	l.record.Memory, _ = DecodeMemory([]byte(`{"version": 2}`))
	if got := dirOfRun("inventory"); got != "" {
		t.Errorf("a run from an earlier release got %q", got)
	}
}
