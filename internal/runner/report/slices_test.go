package report

import (
	"regexp"
	"slices"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

func TestSlices_showEachTaskOnceHoweverFarApartTheyAre(t *testing.T) {
	var lines []string
	reporter := NewReporter("site", "", OpenLog(t.TempDir(), "site"), func(line string) {
		lines = append(lines, regexp.MustCompile(` \([\d.]+s\)$`).ReplaceAllString(line, ""))
	})
	s, hosts := reporter.Slices(), []string{"a", "b", "c"}
	s.Play(event.PlayStarted{Name: "Web", Hosts: hosts}, []int{0, 1, 2})
	s.Event(2, event.TaskStarted{Task: event.Task{Host: "c", ID: "c-1", Name: "Copy"}})
	for number, host := range hosts[:2] {
		s.Event(number, event.PlayStarted{Name: "Web", Hosts: []string{host}})
		s.Event(number, event.Warning{Summary: "Careful"})
		for i, name := range []string{"Copy", "Restart", "Copy"} {
			task := event.Task{Host: host, ID: host + string(rune('1'+i)), Name: name}
			s.Event(number, event.TaskStarted{Task: task})
			if got := s.Event(number,
				event.TaskEnded{Task: task, Status: event.OK}).(event.TaskEnded); got.ID != task.ID {
				t.Errorf("the event's ID became %q", got.ID)
			}
		}
		s.Leave(number, nil)
	}
	s.Leave(2, []TaskFailure{{Host: "c"}})

	warnings := reporter.Close("DONE")
	want := []string{
		"[site] PLAY Web (a, b and c)", "[site]   Copy: 2 ok", "[site]   Restart: 2 ok", "[site]   Copy: 2 ok",
		"[site] DONE",
	}
	if !slices.Equal(lines, want) || len(warnings) != 1 {
		t.Errorf("got %q and %v, want %q and one warning", lines, warnings, want)
	}
}
