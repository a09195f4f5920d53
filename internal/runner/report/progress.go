package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

const (
	firstReminder  = 2 * time.Second
	reminderPeriod = 15 * time.Second
	// mostLines bounds the failures and messages shown for one task, whatever the number of hosts.
	mostLines = 3
)

// progress writes one line for each task when it is over on all hosts, and a reminder while one takes long.
type progress struct {
	print   func(line string)
	open    []*openTask
	waiting map[string]string
	// held, if it is set, tells whether hosts of another slice may still come to a task.
	held func(*openTask) bool
	// remindAt is when a reminder is next due.
	remindAt time.Time
	// times holds the tasks that are over, by ID.
	times map[string]taskTime
}

type openTask struct {
	id, name string
	// started is when the first host came to the task, and answered when the last result came.
	started, answered time.Time
	running           map[string]bool
	statuses          map[event.Status]int
	shown             int
}

func (p *progress) event(e event.Event) {
	switch e := e.(type) {
	case event.PlayStarted:
		p.flush()
		if len(e.Hosts) > 0 {
			p.print(fmt.Sprintf("PLAY %s (%s)", oneLine(e.Name), List(e.Hosts, 4)))
		}
	case event.TaskStarted:
		p.task(e.Task).running[e.Host] = true
	case event.TaskEnded:
		task := p.task(e.Task)
		delete(task.running, e.Host)
		task.statuses[e.Status]++
		task.answered = time.Now()
		if e.Status == event.Failed || e.Status == event.Unreachable {
			p.detail(task, e.Host+" "+string(e.Status), strings.SplitN(e.Message, "\n", 2)[0])
		} else if e.Action == "debug" && e.Detail != "" {
			p.detail(task, e.Host, e.Detail)
		}
	case event.Progress:
		p.flush()
		p.print(e.Line)
	case event.Waiting:
		p.waiting[e.Host] = e.For
		if e.For == "" {
			delete(p.waiting, e.Host)
		}
	case event.Recap:
		p.flush()
	}
}

// task returns the event's task. A new one shows that those with nothing running are over:
// with fewer forks than hosts, their last result would not.
func (p *progress) task(e event.Task) *openTask {
	if i := slices.IndexFunc(p.open, func(t *openTask) bool { return t.id == e.ID }); i >= 0 {
		return p.open[i]
	}
	p.flush()
	task := &openTask{
		id: e.ID, name: oneLine(e.Name), started: time.Now(), running: map[string]bool{},
		statuses: map[event.Status]int{},
	}
	p.open, p.remindAt = append(p.open, task), task.started.Add(firstReminder)
	return task
}

func (p *progress) detail(task *openTask, who, text string) {
	task.shown++
	if task.shown <= mostLines {
		p.print(fmt.Sprintf("  %s: %s: %s", task.name, who, oneLine(text)))
	}
}

func (p *progress) flush() {
	p.open = slices.DeleteFunc(p.open, func(task *openTask) bool {
		if len(task.running) > 0 || p.held != nil && p.held(task) {
			return false
		}
		p.print(fmt.Sprintf("  %s: %s (%s)", task.name, strings.TrimSuffix(task.outcomes(), ", "),
			elapsed(task.started)))
		p.times[task.id] = taskTime{task.name, p.times[task.id].took + max(0, task.answered.Sub(task.started))}
		return true
	})
}

// outcomes counts the results so far, with a comma after each count.
func (t *openTask) outcomes() string {
	var text string
	for _, status := range []event.Status{
		event.Failed, event.Unreachable, event.Changed, event.Rescued, event.Ignored, event.OK, event.Skipped,
	} {
		if count := t.statuses[status]; count > 0 {
			text += fmt.Sprintf("%d %s, ", count, status)
		}
	}
	return text
}

func (p *progress) remind() {
	if len(p.open) == 0 || time.Now().Before(p.remindAt) {
		return
	}
	p.remindAt = time.Now().Add(reminderPeriod)
	for _, task := range p.open {
		busy, causes := map[string][]string{}, map[string]string{}
		for _, host := range slices.Sorted(maps.Keys(task.running)) {
			what, cause, _ := strings.Cut(p.waiting[host], ": ")
			busy[what] = append(busy[what], host)
			if cause != "" {
				causes[what] = ": " + oneLine(cause)
			}
		}
		for _, what := range slices.Sorted(maps.Keys(busy)) {
			if what == "" {
				p.print(fmt.Sprintf("  %s: %srunning on %s (%s)", task.name, task.outcomes(), List(busy[what], 4),
					elapsed(task.started)))
			} else {
				p.print(fmt.Sprintf("  waiting for %s on %s (%s)%s", what, List(busy[what], 4), elapsed(task.started),
					causes[what]))
			}
		}
	}
}
