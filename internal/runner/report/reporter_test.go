package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/seed"
)

func TestProgress_fiftyHostsTakeAFewLines(t *testing.T) {
	var lines []string
	r := NewReporter("site", "/", OpenLog(t.TempDir(), "site"), func(line string) { lines = append(lines, line) })
	for task, status := range []event.Status{event.Changed, event.Failed} {
		for i := range 50 {
			e := event.Task{ID: fmt.Sprint(task), Name: fmt.Sprint("task ", task), Host: fmt.Sprint("h", i)}
			r.Event(event.TaskStarted{Task: e})
			r.Event(event.TaskEnded{Task: e, Status: status, Message: "cause\nmore"})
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
	r.Secrets.Add(secret.Value{Text: "token-2222"})
	r.Event(event.Decrypted{Variables: []event.Variable{{Value: "vaulted-7731"}}})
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
		if got := r.Event(event.TaskDiff{Lines: diff, Sides: c.sides}).(event.TaskDiff).Lines; got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestEvent_showsOnlyAddedLinesAfterAWriteOnlyValue(t *testing.T) {
	r := &Reporter{HidesEarlierContent: true}
	got := r.clean(
		event.TaskDiff{Lines: "@@ -1,2 +1,2 @@\n first=earlier\n-second=earlier\n+auth=none\n"}).(event.TaskDiff).Lines
	if want := "@@ -1,2 +1,2 @@\n+auth=none\n" + onlyAddedLines; got != want {
		t.Errorf("got %q", got)
	}
}

func TestClean_leavesNoControlCharacterAndJoinsNoSecret(t *testing.T) {
	seed.ForRapid()
	r := new(Reporter)
	r.Secrets.Add(secret.Value{Text: "hunter2-long"})
	if got := r.Clean("\x1b[31mhunter2\x1b[0m-long\x1b]0;t\a\r\nx"); got != "********\uFFFD]0;t\uFFFD\nx" {
		t.Errorf("got %q", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		got := r.Clean(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text"))
		isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if strings.ContainsFunc(got, isControl) || !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
	})
}
