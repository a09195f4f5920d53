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

func TestEvent_leavesOutADiffIfEitherSideHoldsASecret(t *testing.T) {
	r := NewReporter("site", "/", OpenLog(t.TempDir(), "site"), nil)
	defer r.Close("")
	r.Masker.Add("token-2222")
	r.Event(job.Event{Kind: job.Decrypted, Texts: []string{"vaulted-7731"}})
	const diff = "-old-value\n+new-value"
	for name, c := range map[string]struct {
		sides []string
		want  string
	}{
		"no secret":                {[]string{"old-value", "new-value"}, diff},
		"outside the diff's lines": {[]string{"old-value", "new-value\n\n\n\n\ntoken-2222"}, diffLeftOut},
		"a decrypted value":        {[]string{"vaulted-7731 old-value", "new-value"}, diffLeftOut},
		"too long to tell":         {[]string{"old" + job.CutMark + "value", "new-value"}, diffLeftOut},
	} {
		if got := r.Event(job.Event{Kind: job.Diff, Host: "a", Detail: diff, Texts: c.sides}).Detail; got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
