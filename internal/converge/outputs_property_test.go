package converge

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/scripted"
)

// outputsScript has each host, in any order, set outputs from its own variables.
func outputsScript(l *life) func(job.Job, *stream.Stream) []event.Event {
	return func(j job.Job, _ *stream.Stream) []event.Event {
		var declared struct {
			Hosts []struct {
				Name string
				Vars map[string]any
			}
		}
		_ = json.Unmarshal(j.Inventory.Declared, &declared)
		var events []event.Event
		for _, host := range slices.Backward(declared.Hosts) {
			if !slices.Contains(scripted.Hosts(j), host.Name) {
				continue
			}
			for i, output := range []event.Output{
				{Name: "members", Value: []any{host.Name}, Aggregate: true},
				{Name: "count", Value: json.Number("1"), Aggregate: true},
				{Name: "users", Value: host.Vars},
				{Name: "users", Value: host.Vars, Owner: host.Name},
				{Name: "last", Value: host.Name, Hidden: host.Vars["ann"] != nil},
			} {
				output.Host, output.Step = host.Name, job.Step{Task: fmt.Sprint(i)}
				events = append(events, output)
			}
			status := event.OK
			if l.broken[host.Name] {
				status = event.Failed
			}
			events = append(events, scripted.Task(host.Name, "t", status)...)
		}
		return scripted.Playbook(scripted.Hosts(j), events)
	}
}

func TestOutputs_afterRunsOnSomeHostsEqualThoseOfARunOnAll(t *testing.T) {
	l, whole := newLife(t), newLife(t)
	l.launcher.Script, whole.launcher.Script = outputsScript(l), outputsScript(whole)
	_ = flag.Set("rapid.checks", "100") // Each of these writes some logs.
	defer func() { _ = flag.Set("rapid.checks", "1000") }()
	rapid.Check(t, func(t *rapid.T) {
		l.record, l.spec = Record{}, Spec{}
		users, name := map[string]inventory.Vars{"a": nil}, rapid.SampledFrom([]string{"a", "b", "c", "d"})
		for range rapid.IntRange(2, 6).Draw(t, "applies") {
			host := name.Draw(t, "host")
			users[host] = inventory.Vars{}
			for _, user := range rapid.SliceOfN(rapid.SampledFrom([]string{"ann", "bob"}), 0, 2).Draw(t, "users") {
				users[host][user] = host
			}
			if len(users) > 1 && rapid.IntRange(0, 4).Draw(t, "remove") == 0 {
				delete(users, host)
			}
			spec := siteOf(slices.Sorted(maps.Keys(users))...)
			for i, host := range spec.Run.Inventory.Hosts {
				spec.Run.Inventory.Hosts[i].Vars = users[host.Name]
			}
			spec.RerunHosts = ChangedHosts
			l.broken = map[string]bool{name.Draw(t, "broken"): rapid.IntRange(0, 3).Draw(t, "fails") == 0}
			if rapid.IntRange(0, 5).Draw(t, "state of an earlier release") == 0 {
				l.record.Memory.Given = nil
			}
			if l.apply(spec).Failure != nil {
				continue
			}
			whole.record, whole.spec = Record{}, Spec{}
			whole.apply(spec)
			if got, want := l.record.Results.Outputs, whole.record.Results.Outputs; !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v\nwant %v", got, want)
			}
		}
	})
}
