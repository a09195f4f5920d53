package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"unique"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// Output is a value from set_stats: nil, a bool, a json.Number, a string, a []any or a map[string]any.
type Output struct {
	Value     any
	Sensitive bool
}

// Outputs holds outputs by host and name. The run's own are under the empty host name.
// What a plan shows of them is decided in converge/stable_outputs.go.
type Outputs map[string]map[string]Output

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

// secretsIn returns the secrets that make an output sensitive.
func secretsIn(value any, secrets *secret.Set) (found []secret.Value) {
	switch value := value.(type) {
	case string, json.Number:
		return slices.DeleteFunc(secrets.In(fmt.Sprint(value)), func(v secret.Value) bool { return v.IsOutput })
	case []any:
		for _, item := range value {
			found = append(found, secretsIn(item, secrets)...)
		}
	case map[string]any:
		for key, item := range value {
			found = slices.Concat(found, secretsIn(key, secrets), secretsIn(item, secrets))
		}
	}
	return found
}

func (t *tally) addOutput(e event.Output) {
	steps := t.given[e.Host]
	if len(steps) == 0 || steps[len(steps)-1].Step != e.Step {
		steps = append(steps, GivenStep{Step: e.Step})
	}
	t.given[e.Host] = steps
	if e.Name == "" {
		return
	}
	held := secretsIn(map[string]any{e.Name: e.Value}, t.secrets)
	if len(held) > 0 && !e.Hidden && !slices.ContainsFunc(held, func(v secret.Value) bool { return v.FoundIn == "" }) {
		t.movedOutputs[t.secrets.Mask(e.Name)] = t.secrets.Mask(held[0].FoundIn)
	}
	encoded, _ := json.Marshal(e.Value) // It came from JSON.
	last := &steps[len(steps)-1]
	last.Values = append(last.Values, GivenValue{
		Owner: e.Owner, Name: e.Name, JSON: unique.Make(string(encoded)).Value(),
		Aggregate: e.Aggregate, Sensitive: e.Hidden || len(held) > 0,
	})
}

// movedOutputsWarning names the outputs that are sensitive although nobody declared a secret in them.
func (t *tally) movedOutputsWarning() []report.Warning {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(t.movedOutputs)) {
		lines = append(lines, fmt.Sprintf("  %s holds a secret from %s", name, t.movedOutputs[name]))
	}
	if lines == nil {
		return nil
	}
	return []report.Warning{{
		Summary: "Outputs are sensitive",
		Detail: strings.Join(lines[:min(len(lines), 10)], "\n") + "\n\nRead them from sensitive_outputs or " +
			"sensitive_host_outputs. To end this warning, give their set_stats task no_log.",
	}}
}

// combineOutputs works out the outputs from what each host has given, in this run or the last that it finished.
func (r *Result) combineOutputs(spec Spec) {
	earlier, skipped := spec.Earlier.Outputs, map[string]bool{}
	for _, host := range spec.SkipHosts {
		skipped[host] = true
	}
	isKept := func(host string) bool {
		return !r.Finished[host] && (skipped[host] || r.Unfinished[host] || r.Failure != nil)
	}
	r.Given = r.Given.over(earlier.Given, isKept).withOutputFiles(r.outputFiles)
	r.Outputs = r.Given.combined(spec.Inventory.HostNames())
	if isWhole := r.Failure == nil && len(r.Unfinished)+len(skipped) == 0; earlier.Combined != nil && !isWhole {
		r.Given = nil
		for host, outputs := range earlier.Combined {
			for name, output := range outputs {
				if _, isSet := r.Outputs[host][name]; !isSet && (host == "" || isKept(host)) {
					r.Outputs.put(host, name, output, false)
				}
			}
		}
	}
	if encoded, _ := json.Marshal(r.Outputs); len(encoded) > job.MaxOutputBytes {
		r.Status = Failed
		r.Finished = nil
		r.Given = earlier.Given
		r.Outputs = earlier.Given.combined(spec.Inventory.HostNames())
		r.Failure = cmp.Or(r.Failure, &report.Failure{Summary: "Playbook's outputs are too large", Cause: fmt.Sprintf(
			"As JSON, the limit is %d MB for all of them together. Fetch large values to a file.",
			job.MaxOutputBytes>>20)})
	}
}
