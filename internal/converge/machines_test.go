package converge

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// fleet reads hosts such as "web=10.0.0.1/i-1", in which the instance ID may be left out.
func fleet(hosts string) Spec {
	spec := siteOf()
	spec.OnHostRemoved = &Teardown{Playbook: runner.Playbook{Content: "[]"}}
	for host := range strings.FieldsSeq(hosts) {
		name, machine, _ := strings.Cut(host, "=")
		address, id, _ := strings.Cut(machine, "/")
		spec.Run.Inventory.Hosts = append(spec.Run.Inventory.Hosts, inventory.Host{
			Name: name, Address: address, InstanceID: id,
		})
	}
	return spec
}

func TestFollowHosts(t *testing.T) {
	// Each host starts with a pin and a handler of its own name. The last column says who has those afterwards.
	for _, c := range []struct{ before, after, reasons, leaves, follow string }{
		{"a=A/1", "b=A/1", "renamed host a to b", "", "b:pin-a b:handler-a"},
		{"a=A", "b=a", "renamed host a to b; changed host b", "", "b:pin-a b:handler-a"},
		{"a=A", "b=A/1", "renamed host a to b; changed host b", "", "b:handler-a"},
		{"a=A/1", "a=B/1", "changed host a", "", "a:handler-a"},
		{"a=A/1", "a=A/2", "changed host a", "", ""},
		{"a=A", "a=B", "changed host a", "", ""},
		{"a=A/1", "a=B/2", "changed host a", "the old machine of a", ""},
		{"a=A/1", "b=A/2", "removed host a; added host b", "a", ""},
		{"a=A/1 b=B/2", "a=B/2", "renamed host b to a", "the old machine of a", "a:pin-b a:handler-b"},
		{"a=A/1", "a=B/2 b=A/1", "renamed host a to b; added host a", "", "b:pin-a b:handler-a"},
		{"a=A/1 b=A/1", "a=A/1 c=A/1", "removed host b; added host c", "b", "a:pin-a a:handler-a"},
		{"a=A/1 b=A/1", "a=B/2 b=A/1", "changed host a", "", "b:pin-b b:handler-b"},
	} {
		previous, spec := fleet(c.before), fleet(c.after)
		last := Record{Memory: selection{}.remember(Memory{}, previous.Digests(), runner.Result{})}
		for _, name := range previous.Run.Inventory.HostNames() {
			last.Memory.Pins[name] = []job.Pin{{Keys: "pin-" + name}}
			last.PendingHandlers = append(last.PendingHandlers, job.Notification{Host: name, Name: "handler-" + name})
		}
		next := newLife(t).FollowHosts(last, previous, spec)
		var follow []string
		for _, name := range slices.Sorted(maps.Keys(next.Memory.Pins)) {
			follow = append(follow, name+":"+next.Memory.Pins.Keys(name))
		}
		for _, n := range next.PendingHandlers {
			follow = append(follow, n.Host+":"+n.Name)
		}
		_, leaves, _ := strings.Cut(describeRemovals(next, spec), ", on ")
		got := []string{
			Describe(spec.Reasons(next, spec.Digests(), Findings{})), strings.TrimSuffix(leaves, "."),
			strings.Join(follow, " "),
		}
		if !slices.Equal(got, []string{c.reasons, c.leaves, c.follow}) {
			t.Errorf("from %s to %s: %q", c.before, c.after, got)
		}
	}
}
