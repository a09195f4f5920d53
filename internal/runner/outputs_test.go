package runner

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestOutputs_combine(t *testing.T) {
	type object = map[string]any
	for name, c := range map[string]struct {
		first, second, want any
		aggregate           bool
	}{
		"the last text wins": {first: "1.2", second: "1.3", want: "1.3"},
		"the last list wins": {first: []any{"a"}, second: []any{"b"}, want: []any{"b"}},
		"objects merge deeply": {
			first: object{"a": object{"x": true}}, second: object{"a": object{"y": nil}},
			want: object{"a": object{"x": true, "y": nil}},
		},
		"numbers add exactly": {
			first: json.Number("0.1"), second: json.Number("12345678901234567890.2"),
			want: json.Number("12345678901234567890.3"), aggregate: true,
		},
		"lists join":            {first: []any{"a"}, second: []any{"b"}, want: []any{"a", "b"}, aggregate: true},
		"unlike values replace": {first: "a", second: true, want: true, aggregate: true},
	} {
		var outputs Outputs
		outputs.put("", "v", Output{Value: c.first}, c.aggregate)
		outputs.put("", "v", Output{Value: c.second}, c.aggregate)
		if got := outputs[""]["v"].Value; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestOutputs_objectStaysSensitiveWhenMoreIsMergedIn(t *testing.T) {
	var outputs Outputs
	outputs.put("", "v", Output{Value: map[string]any{"token": "x"}, Sensitive: true}, false)
	outputs.put("", "v", Output{Value: map[string]any{"port": "1"}}, false)
	if !outputs[""]["v"].Sensitive {
		t.Errorf("got %v", outputs)
	}
}

func TestCombineOutputs_limitHoldsOverSeveralRuns(t *testing.T) {
	half := func(host string) Given {
		return Given{host: {{Values: []GivenValue{{
			Owner: host, Name: "x", JSON: `"` + strings.Repeat("x", job.MaxOutputBytes/2) + `"`,
		}}}}}
	}
	result := Result{Given: half("b"), Finished: map[string]bool{"b": true}}
	result.combineOutputs(Spec{SkipHosts: []string{"a"}, Earlier: Earlier{Outputs: EarlierOutputs{Given: half("a")}}})
	if result.Failure == nil || !strings.Contains(result.Failure.Cause, "the limit is 4 MB") ||
		len(result.Outputs) != 1 {
		t.Errorf("got %v, and the outputs of %d hosts", result.Failure, len(result.Outputs))
	}
}

func TestGiven_aLaterTaskTakesPrecedenceOverALaterHost(t *testing.T) {
	first, second := job.Step{Task: "first"}, job.Step{Task: "second"}
	given := Given{
		"a": {{Step: first}, {Step: second, Values: []GivenValue{{Name: "x", JSON: `"second"`}}}},
		"b": {{Step: first, Values: []GivenValue{{Name: "x", JSON: `"first"`}}}, {Step: second}},
	}
	if got := given.combined([]string{"a", "b"})[""]["x"].Value; got != "second" {
		t.Errorf("got %v", got)
	}
}
