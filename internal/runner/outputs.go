package runner

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
)

// Output is a value from set_stats: nil, a bool, a json.Number, a string, a []any or a map[string]any.
type Output struct {
	Value     any
	Sensitive bool
}

// Outputs holds outputs by host and name. The run's own are under the empty host name.
type Outputs map[string]map[string]Output

// set takes an Output event. A value that holds one of the masker's secrets is sensitive.
func (o *Outputs) set(e job.Event, masker *report.Masker) {
	o.put(e.Host, e.Name, Output{e.Value, e.Hidden || masker.Holds(e.Name) || holdsSecret(e.Value, masker)}, e.Aggregate)
}

func (o *Outputs) put(host, name string, next Output, aggregate bool) {
	if *o == nil {
		*o = Outputs{}
	}
	if (*o)[host] == nil {
		(*o)[host] = map[string]Output{}
	}
	earlier := (*o)[host][name]
	value, keptEarlier := combine(earlier.Value, next.Value, aggregate)
	(*o)[host][name] = Output{value, next.Sensitive || keptEarlier && earlier.Sensitive}
}

// Over returns the outputs merged over earlier ones.
func (o Outputs) Over(earlier Outputs) Outputs {
	var merged Outputs
	for _, layer := range []Outputs{earlier, o} {
		for host, outputs := range layer {
			for name, output := range outputs {
				merged.put(host, name, output, false)
			}
		}
	}
	return merged
}

// combine merges objects, adds other values up if asked to, and otherwise takes the later one.
func combine(earlier, later any, aggregate bool) (value any, keptEarlier bool) {
	switch later := later.(type) {
	case map[string]any:
		if earlier, ok := earlier.(map[string]any); ok {
			merged := maps.Clone(earlier)
			for key, item := range later {
				merged[key], _ = combine(earlier[key], item, false)
			}
			return merged, true
		}
	case []any:
		if earlier, ok := earlier.([]any); ok && aggregate {
			return slices.Concat(earlier, later), true
		}
	case string:
		if earlier, ok := earlier.(string); ok && aggregate {
			return earlier + later, true
		}
	case json.Number:
		if earlier, ok := earlier.(json.Number); ok && aggregate {
			return sum(earlier, later), true
		}
	}
	return later, false
}

func sum(a, b json.Number) json.Number {
	x, _ := new(big.Rat).SetString(a.String()) // Both came from a JSON decoder.
	y, _ := new(big.Rat).SetString(b.String())
	decimals, _ := x.Add(x, y).FloatPrec()
	return json.Number(x.FloatString(decimals))
}

func holdsSecret(value any, masker *report.Masker) bool {
	switch value := value.(type) {
	case string:
		return masker.Holds(value)
	case json.Number:
		return masker.Holds(value.String())
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return holdsSecret(item, masker) })
	case map[string]any:
		for key, item := range value {
			if masker.Holds(key) || holdsSecret(item, masker) {
				return true
			}
		}
	}
	return false
}
