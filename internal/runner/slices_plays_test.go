package runner

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

func TestSplit_givesEachHostToOneSliceAndEachSliceSomethingToDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hosts := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-c]{1,3}`), 1, 30, rapid.ID).Draw(t, "hosts")
		plays := rapid.SliceOfN(rapid.SliceOfDistinct(rapid.SampledFrom(hosts), rapid.ID), 0, 4).Draw(t, "plays")
		count := rapid.IntRange(2, 9).Draw(t, "count")
		busy := slices.Compact(slices.Sorted(slices.Values(slices.Concat(plays...))))

		parts := split(hosts, plays, count)
		if len(parts) != min(count, len(busy)) {
			t.Fatalf("%d slices for %d hosts in plays", len(parts), len(busy))
		}
		dealt := slices.Sorted(slices.Values(slices.Concat(parts...)))
		if len(parts) > 0 && !slices.Equal(dealt, slices.Sorted(slices.Values(hosts))) {
			t.Fatalf("the slices are %q", parts)
		}
		for _, part := range parts {
			work := slices.DeleteFunc(slices.Clone(part), func(host string) bool {
				return !slices.Contains(busy, host)
			})
			if even := len(busy) / len(parts); len(work) != even && len(work) != even+1 {
				t.Fatalf("%q has %d of the %d hosts in plays", part, len(work), len(busy))
			}
		}
	})
}

func TestSplit_spreadsEachPlay(t *testing.T) {
	got := split([]string{"a", "b", "c", "d"}, [][]string{{"a", "c"}, {"b", "d"}}, 2)
	if fmt.Sprint(got) != "[[b a] [d c]]" {
		t.Errorf("got %v", got)
	}
}

func TestPlayOrder(t *testing.T) {
	type step struct {
		slice, ok, failed int
		ends, halts       bool
	}
	// The first play is on a and b, in slices 0 and 1. The steps lead to the second.
	for name, c := range map[string]struct {
		steps []step
		want  string
	}{
		"a slice is still in the first play": {[]step{{slice: 0, ok: 1}, {slice: 2}}, "[wait wait wait]"},
		"all are through": {
			[]step{{slice: 2}, {slice: 0, ok: 1}, {slice: 1, ok: 1}}, "[true true true]",
		},
		"one slice's hosts failed": {
			[]step{{slice: 0, failed: 1}, {slice: 1, ok: 1}, {slice: 2}}, "[true true true]",
		},
		"all the play's hosts failed": {
			[]step{{slice: 0, failed: 1}, {slice: 1, failed: 1}, {slice: 2}}, "[false false false]",
		},
		"a slice is lost": {
			[]step{{slice: 1, ok: 1}, {slice: 2}, {slice: 0, ends: true}}, "[wait true true]",
		},
		"the play's last hosts are lost": {
			[]step{{slice: 1, failed: 1}, {slice: 2}, {slice: 0, ends: true}}, "[wait false false]",
		},
		"a slice is lost after the play": {
			[]step{{slice: 0, ok: 1}, {slice: 0, ends: true}, {slice: 1, failed: 1}, {slice: 2}}, "[wait true true]",
		},
		"a slice halts all": {
			[]step{{slice: 0, ends: true, halts: true}, {slice: 1, ok: 1}, {slice: 2}}, "[wait false false]",
		},
	} {
		var started [][]string
		parts := [][]string{{"a"}, {"b"}, {"c"}}
		order := newPlayOrder(parts, [][]string{{"a", "b"}, {"a", "b", "c"}}, func(play event.PlayStarted, _ []int) {
			started = append(started, play.Hosts)
		})
		replies := func() string {
			got := []string{"wait", "wait", "wait"}
			for number, runs := range order.runs {
				if len(runs) > 0 {
					got[number] = fmt.Sprint(<-runs)
				}
			}
			return fmt.Sprint(got)
		}
		for number, hosts := range [][]string{{"a"}, {"b"}, nil} {
			order.arrive(number, event.PlayReached{Play: event.PlayStarted{Hosts: hosts}})
		}
		if got := replies(); got != "[true true true]" || fmt.Sprint(started) != "[[a b]]" {
			t.Fatalf("%s: the first play: %s on %v", name, got, started)
		}
		for _, s := range c.steps {
			if s.ends {
				order.end(s.slice, s.halts)
			} else {
				order.arrive(s.slice, event.PlayReached{OKBefore: s.ok, FailedBefore: s.failed})
			}
		}
		if got := replies(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
