package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestProgress_fiftyHostsTakeAFewLines(t *testing.T) {
	var lines []string
	r := NewReporter("site", "/", OpenLog(t.TempDir(), "site"), func(line string) { lines = append(lines, line) })
	for task, status := range []string{"changed", "failed"} {
		for i := range 50 {
			e := job.Event{Kind: job.Task, ID: fmt.Sprint(task), Name: fmt.Sprint("task ", task), Host: fmt.Sprint("h", i)}
			r.Event(e)
			e.Kind, e.Status, e.Message = job.Result, status, "cause\nmore"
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
