package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

const maxDiffBytes = 24 << 10

// tasksAndHosts holds some tasks in order, each with its hosts.
type tasksAndHosts struct {
	tasks []string
	hosts map[string][]string
}

func (t *tasksAndHosts) add(task, host string) {
	if t.hosts == nil {
		t.hosts = map[string][]string{}
	}
	if t.hosts[task] == nil {
		t.tasks = append(t.tasks, task)
	}
	t.hosts[task] = append(t.hosts[task], host)
}

func (t tasksAndHosts) lines() []string {
	var lines []string
	for _, task := range t.tasks[:min(len(t.tasks), maxChangedTasks)] {
		lines = append(lines, task+": "+listOnce(t.hosts[task], 5))
	}
	if more := len(t.tasks) - len(lines); more > 0 {
		lines = append(lines, "and "+report.Count(more, "more task"))
	}
	return lines
}

func listOnce(items []string, most int) string {
	return report.List(slices.Compact(slices.Sorted(slices.Values(items))), most)
}

// diffs holds each change to a file once, with all the hosts that get it.
type diffs struct {
	all   []*diff
	bytes int
	isCut bool
}

type diff struct {
	task, text   string
	hosts, files []string
}

func (d *diffs) add(e event.TaskDiff) {
	text := report.Shorten(strings.TrimRight(e.Lines, "\n"), 4000, 60)
	at := slices.IndexFunc(d.all, func(known *diff) bool { return known.task == e.Name && known.text == text })
	if at < 0 && d.bytes >= maxDiffBytes {
		d.isCut = true
		return
	}
	if at < 0 {
		at = len(d.all)
		d.all = append(d.all, &diff{task: e.Name, text: text})
		d.bytes = d.bytes + len(e.Name) + len(text)
	}
	d.all[at].hosts = append(d.all[at].hosts, e.Host)
	d.all[at].files = append(d.all[at].files, e.File)
}

func (d diffs) String() string {
	var blocks []string
	for _, diff := range d.all {
		head := fmt.Sprintf("%s, on %s:\n%s", diff.task, listOnce(diff.hosts, 5), listOnce(diff.files, 3))
		blocks = append(blocks, strings.TrimSpace(head)+"\n"+report.Indent(diff.text, 2))
	}
	if d.isCut {
		blocks = append(blocks, "The log has the other changes.")
	}
	return strings.Join(blocks, "\n\n")
}

// Preview says what a run in check mode has found.
func (r Result) Preview() string {
	var changed tasksAndHosts
	for _, task := range r.ChangedTasks {
		for host, tasks := range r.Changes {
			if slices.Contains(tasks, task) {
				changed.add(task, host)
			}
		}
	}
	var blocks []string
	section := func(head, body string) {
		if body != "" {
			blocks = append(blocks, strings.TrimLeft(head+"\n\n"+report.Indent(body, 2), "\n"))
		}
	}
	section("Check mode found that these tasks would change something:", strings.Join(changed.lines(), "\n"))
	section("Check mode skipped these tasks, and the apply may run them:", strings.Join(r.mayRun.lines(), "\n"))
	section("", r.Diffs)
	switch {
	case blocks != nil:
		return strings.Join(blocks, "\n\n")
	case r.Failure != nil || len(r.Unreached) > 0:
		return "Check mode found no change as far as it got."
	}
	return "Check mode found no task that would change anything."
}
