package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

// Slices reports the events of several controllers as those of one: a line for each play, and one for each task once
// every slice is past it. It is safe for concurrent use.
type Slices struct {
	reporter *Reporter
	// inPlay holds the slices that are running the current play, by number. The reporter's lock guards it and warned.
	inPlay map[int]*sliceProgress
	warned map[event.Warning]bool
}

type sliceProgress struct {
	// at is when some slice first came to the task that this one is at.
	at time.Time
	// ids gives each task an ID that is the same in every slice, which Ansible's is not. seen counts tasks that look
	// alike.
	ids  map[string]string
	seen map[string]int
}

// Slices starts reporting on one attempt of a sliced run.
func (r *Reporter) Slices() *Slices {
	s := &Slices{reporter: r, inPlay: map[int]*sliceProgress{}, warned: map[event.Warning]bool{}}
	s.update(func(p *progress) { p.held = s.holds })
	return s
}

// update changes what the progress lines rest on, and prints those that are then due.
func (s *Slices) update(change func(p *progress)) {
	s.reporter.mu.Lock()
	defer s.reporter.mu.Unlock()
	change(&s.reporter.progress)
	s.reporter.progress.flush()
}

// holds tells whether a slice may still come to the task.
func (s *Slices) holds(task *openTask) bool {
	for _, slice := range s.inPlay {
		if !slice.at.After(task.started) {
			return true
		}
	}
	return false
}

// Play reports the play that these slices start together, and returns it as Reporter.Event does.
func (s *Slices) Play(play event.PlayStarted, numbers []int) event.Event {
	e := s.reporter.Event(play)
	s.update(func(*progress) {
		for _, number := range numbers {
			s.inPlay[number] = &sliceProgress{ids: map[string]string{}, seen: map[string]int{}}
		}
	})
	return e
}

// Event is Reporter.Event for one slice's event. It leaves out the slice's plays, and warnings that were given before.
func (s *Slices) Event(number int, e event.Event) event.Event {
	_, isRepeated := e.(event.PlayStarted)
	ownID := ""
	s.update(func(*progress) {
		if warning, isWarning := e.(event.Warning); isWarning {
			isRepeated, s.warned[warning] = s.warned[warning], true
		}
		e = event.EditTask(e, func(task *event.Task) {
			ownID = task.ID
			if slice := s.inPlay[number]; slice != nil {
				task.ID = slice.sharedID(*task)
			}
		})
	})
	if isRepeated {
		return s.reporter.clean(e)
	}
	e = s.reporter.Event(e)
	if started, isStart := e.(event.TaskStarted); isStart {
		s.update(func(p *progress) {
			if slice := s.inPlay[number]; slice != nil {
				slice.at = p.task(started.Task).started
			}
		})
	}
	return event.EditTask(e, func(task *event.Task) { task.ID = ownID })
}

func (s *sliceProgress) sharedID(e event.Task) string {
	if s.ids[e.ID] == "" {
		look := e.Path + "\n" + e.Name
		s.seen[look]++
		s.ids[e.ID] = fmt.Sprintln(s.seen[look], look)
	}
	return s.ids[e.ID]
}

// Leave says that a slice is out of the current play, and which of its tasks will never end.
func (s *Slices) Leave(number int, unended []TaskFailure) {
	s.update(func(p *progress) {
		delete(s.inPlay, number)
		p.open = slices.DeleteFunc(p.open, func(task *openTask) bool {
			for _, failure := range unended {
				delete(task.running, failure.Host)
			}
			return len(task.running)+len(task.statuses) == 0
		})
	})
}
