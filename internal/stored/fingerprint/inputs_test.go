package fingerprint

import (
	"slices"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
)

func TestSet_onlyMeaningCounts(t *testing.T) {
	digest := func(address, user string, port any, tags ...string) Set {
		set := NewSet(inventory.Inventory{
			Hosts:     []inventory.Host{{Name: "a", Address: address, User: user, Groups: []string{"web"}}},
			GroupVars: map[string]inventory.Vars{"web": {"port": port}},
		}, []string{"ignored"})
		set.AddUnordered("tags", tags)
		set.AddVars("extra_vars", inventory.Vars{"ignored": user})
		return set
	}
	first := digest("10.0.0.1", "root", 80, "a", "b")
	for want, now := range map[string]Set{
		"":                    digest("10.0.0.1", "deploy", 80, "b", "a", "b"),
		"address":             digest("10.0.0.2", "root", 80, "a", "b"),
		"group_vars web:port": digest("10.0.0.1", "root", "80", "a", "b"),
		"tags":                digest("10.0.0.1", "root", 80),
	} {
		got := append(now.Differing(first.Shared, now.Shared), now.Differing(first.Hosts["a"], now.Hosts["a"])...)
		if want == "" && len(got) > 0 || want != "" && !slices.Equal(got, []string{want}) {
			t.Errorf("differing = %q, want %q", got, want)
		}
	}
}

// State holds these. If they change, every user's playbook runs again.
func TestDigestsAreThoseOfTheFirstRelease(t *testing.T) {
	if got := ofValue(map[string]any{"b": []any{nil, true}, "a": "<é>"}); got != "XE3UPR6yIRWAh2QC" {
		t.Errorf("got %q", got)
	}
}
