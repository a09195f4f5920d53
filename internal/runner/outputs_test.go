package runner

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestOutputs_combine(t *testing.T) {
	type object = map[string]any
	for name, c := range map[string]struct {
		first, second, want any
		aggregate           bool
	}{
		"the last text wins":    {first: "1.2", second: "1.3", want: "1.3"},
		"the last list wins":    {first: []any{"a"}, second: []any{"b"}, want: []any{"b"}},
		"objects merge deeply":  {first: object{"a": object{"x": true}}, second: object{"a": object{"y": nil}}, want: object{"a": object{"x": true, "y": nil}}},
		"numbers add exactly":   {first: json.Number("0.1"), second: json.Number("12345678901234567890.2"), want: json.Number("12345678901234567890.3"), aggregate: true},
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
	earlier := Outputs{"": {"v": {Value: map[string]any{"token": "x"}, Sensitive: true}}}
	if merged := (Outputs{"": {"v": {Value: map[string]any{"port": "1"}}}}).Over(earlier); !merged[""]["v"].Sensitive {
		t.Errorf("got %v", merged)
	}
}
