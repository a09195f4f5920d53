package report

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
)

func TestProgress_fiftyHostsTakeAFewLines(t *testing.T) {
	var lines []string
	r := NewReporter("site", OpenLog(t.TempDir(), "site"), func(line string) { lines = append(lines, line) })
	for task, status := range []string{"changed", "failed"} {
		for i := range 50 {
			e := ansible.Event{Kind: ansible.Task, ID: fmt.Sprint(task), Name: fmt.Sprint("task ", task), Host: fmt.Sprint("h", i)}
			r.Event(e)
			e.Kind, e.Status, e.Message = ansible.Result, status, "cause\nmore"
			r.Event(e)
		}
	}
	r.EndAttempt()
	r.Close("FAILED")
	want := `[site]   task 0: 50 changed
[site]   task 1: h0 failed: cause
[site]   task 1: h1 failed: cause
[site]   task 1: h2 failed: cause
[site]   task 1: 50 failed
[site] FAILED`
	if got := regexp.MustCompile(` \([\d.]+s\)`).ReplaceAllString(strings.Join(lines, "\n"), ""); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestHostsFailed_staysSmallWhateverFails(t *testing.T) {
	tally := newTally(new(Masker))
	for i := range 5000 {
		tally.event(ansible.Event{Kind: ansible.Result, Status: "failed", Host: fmt.Sprint("h", i), Name: strings.Repeat("n", 9999), Message: fmt.Sprint(i, strings.Repeat("m\n", 999))})
	}
	failure := tally.HostsFailed()
	if size := len(failure.Detail("")); size > 10_000 || failure.Summary != "Playbook failed on 5000 of 5000 hosts" || len(tally.KeptFailures()) != maxFailures {
		t.Errorf("%s, with %d bytes and %d failures kept", failure.Summary, size, len(tally.KeptFailures()))
	}
}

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
