package runner

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Given holds, by host, the set_stats tasks that the host came to, in order. Outputs are worked out from that alone,
// so they are the same however the hosts were spread over runs. It is part of the state format.
type Given map[string][]GivenStep

// GivenStep is what one task set on one host.
type GivenStep struct {
	job.Step
	Values []GivenValue `json:"values,omitempty"`
}

// GivenValue is one value. Owner is empty unless it is per host.
type GivenValue struct {
	Owner     string `json:"owner,omitempty"`
	Name      string `json:"name"`
	JSON      string `json:"json"`
	Aggregate bool   `json:"aggregate,omitempty"`
	Sensitive bool   `json:"sensitive,omitempty"`
}

// EarlierOutputs is what earlier runs gave. Combined is set instead where state does not say which host gave what.
type EarlierOutputs struct {
	Given    Given
	Combined Outputs
}

// over returns what this run's hosts gave, with the earlier steps of those that are to keep theirs.
func (g Given) over(earlier Given, isKept func(host string) bool) Given {
	merged, ranOnce := Given{}, map[job.Step]bool{}
	for host, steps := range g {
		if earlier[host] != nil && isKept(host) {
			continue
		}
		merged[host] = steps
		for _, step := range steps {
			ranOnce[step.Step] = step.Once
		}
	}
	for host, steps := range earlier {
		if isKept(host) {
			// A run_once task falls to whichever host is first in a run.
			merged[host] = slices.DeleteFunc(slices.Clone(steps), func(step GivenStep) bool {
				return ranOnce[step.Step]
			})
		}
	}
	return merged
}

// combined takes the tasks in the playbook's order, and the hosts of each in the order declared.
func (g Given) combined(declared []string) Outputs {
	place := map[string]int{}
	for i, host := range declared {
		place[host] = i - len(declared)
	}
	hosts := slices.SortedFunc(maps.Keys(g), func(a, b string) int {
		return cmp.Or(place[a]-place[b], cmp.Compare(a, b))
	})
	var order []job.Step
	values := map[job.Step][]GivenValue{}
	for _, host := range hosts {
		order = withSteps(order, g[host])
		for _, step := range g[host] {
			values[step.Step] = append(values[step.Step], step.Values...)
		}
	}
	slices.SortStableFunc(order, func(a, b job.Step) int { return a.Play - b.Play })
	var outputs Outputs
	for _, step := range order {
		for _, value := range values[step] {
			outputs.put(value.Owner, value.Name, Output{value.decoded(), value.Sensitive}, value.Aggregate)
		}
	}
	return outputs
}

// withSteps adds a host's steps to an order. One that is new goes just before the host's next known one, or last.
func withSteps(order []job.Step, steps []GivenStep) []job.Step {
	at := len(order)
	for _, step := range slices.Backward(steps) {
		if known := slices.Index(order, step.Step); known >= 0 {
			at = known
		} else {
			order = slices.Insert(order, at, step.Step)
		}
	}
	return order
}

func (v GivenValue) decoded() (value any) {
	decoder := json.NewDecoder(strings.NewReader(v.JSON))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // We encoded it.
	return value
}

// Renamed returns what was given, under the hosts' new names. A host whose new name is empty has left.
func (g Given) Renamed(nameNow func(host string) string) Given {
	renamed := Given{}
	for host, steps := range g {
		now := nameNow(host)
		if now == "" {
			continue
		}
		for _, step := range steps {
			values := step.Values
			step.Values = nil
			for _, value := range values {
				if value.Owner != "" {
					if value.Owner = nameNow(value.Owner); value.Owner == "" {
						continue
					}
				}
				step.Values = append(step.Values, value)
			}
			renamed[now] = append(renamed[now], step)
		}
	}
	return renamed
}
