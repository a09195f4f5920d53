package runner

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// sliced tells whether the run's hosts are split, or its syntax is checked for that. A teardown is not: its playbook
// comes from state, where nobody could correct what slices refuse.
func (s Spec) sliced() bool {
	return s.Slices > 1 && slices.Contains([]job.Purpose{job.Apply, job.Check, job.CheckSyntax}, s.Purpose)
}

// slicedAttempt is an attempt on several controllers at once.
type slicedAttempt struct {
	*run
	parts    []*slice
	progress *report.Slices
	order    *playOrder
	// halted ends when one slice meets something that stops them all.
	halted context.Context
	halt   func()

	// mu guards the tallies.
	mu    sync.Mutex
	whole *tally
}

// attemptInSlices has one controller list the hosts and refuse what cannot be sliced, and then runs the slices.
// It adds all that they did to whole, and returns the verdict.
func (r *run) attemptInSlices(ctx context.Context, j job.Job, whole *tally) Result {
	listed, result := r.listHosts(ctx, j)
	if result.Failure != nil {
		whole.files = listed.files
		return result
	}
	parts, want := split(listed.hosts, listed.plays, r.spec.Slices), r.expectation(j)
	if len(parts) == 0 { // One controller can explain why no play has a host.
		j.Sliced = false
		r.follow(ctx, j, whole)
		return verdict(whole, want, ctx.Err())
	}

	a := &slicedAttempt{run: r, whole: whole, progress: r.reporter.Slices()}
	a.halted, a.halt = context.WithCancel(context.Background())
	defer a.halt()
	a.order = newPlayOrder(parts, listed.plays, func(play event.PlayStarted, numbers []int) {
		a.mu.Lock()
		defer a.mu.Unlock()
		whole.add(a.progress.Play(play, numbers))
	})
	for _, part := range parts {
		a.parts = append(a.parts, &slice{hosts: part, tally: newTally(nil, &r.reporter.Secrets)})
	}
	var running sync.WaitGroup
	for number, own := range sliceJobs(j, parts) {
		r.reporter.Logf("slice %d of %d: %s", number+1, len(parts), report.List(parts[number], len(parts[number])))
		running.Go(func() { a.runSlice(ctx, number, own) })
	}
	running.Wait()
	return slicesVerdict(listed, whole, a.parts, want)
}

// listing is what a sliced run knows before it starts.
type listing struct {
	// hosts are those of the run, and plays holds those of each play.
	hosts []string
	plays [][]string
	// shown has the names made fit to be shown.
	shown   event.ListedHosts
	version string
	files   []job.FileUse
}

// listHosts runs the job that checks the playbook and lists its hosts. It contacts none of them.
func (r *run) listHosts(ctx context.Context, j job.Job) (listed listing, result Result) {
	j.Purpose = job.CheckSyntax
	j.SSH = job.SSH{}
	j.PendingHandlers = nil
	t := newTally(nil, &r.reporter.Secrets)
	r.followWith(ctx, j, t, r.keys.answer, func(e event.Event) {
		shown := r.reporter.Event(e)
		t.add(shown)
		switch e := e.(type) {
		case event.ListedPlay:
			listed.plays = append(listed.plays, e.Hosts)
		case event.ListedHosts:
			listed.hosts, listed.shown = e.Hosts, shown.(event.ListedHosts)
		}
	})
	want := r.expectation(j)
	want.policy = j.Purpose.Policy()
	listed.files, listed.version = t.files, t.version
	return listed, verdict(t, want, ctx.Err())
}

// sliceJobs returns a job for each slice. The first also gets the handlers that are pending on hosts of no slice.
func sliceJobs(j job.Job, parts [][]string) []job.Job {
	jobs, numbers := make([]job.Job, len(parts)), map[string]int{}
	for number, hosts := range parts {
		jobs[number] = j
		jobs[number].Inventory.OnlyHosts = hosts
		jobs[number].Inventory.SkipHosts = nil
		jobs[number].PendingHandlers = nil
		for _, host := range hosts {
			numbers[host] = number
		}
	}
	for _, pending := range j.PendingHandlers {
		own := &jobs[numbers[pending.Host]]
		own.PendingHandlers = append(own.PendingHandlers, pending)
	}
	return jobs
}

func (a *slicedAttempt) runSlice(ctx context.Context, number int, j job.Job) {
	part, ended := a.parts[number], make(chan struct{})
	defer close(ended)
	answer := func(channel *stream.Channel) { a.answer(number, channel, ended) }
	a.followWith(ctx, j, part.tally, answer, func(e event.Event) {
		e = a.progress.Event(number, e)
		a.mu.Lock()
		part.tally.add(e)
		if _, isPlay := e.(event.PlayStarted); !isPlay { // The whole gets each play once, from playOrder.
			a.whole.add(e)
		}
		a.mu.Unlock()
		if part.tally.haltsAll(j.Purpose.Policy()) {
			a.halt()
		}
		if reached, isReached := e.(event.PlayReached); isReached {
			a.progress.Leave(number, nil)
			a.order.arrive(number, reached)
		}
	})
	part.stopped = ctx.Err()
	a.progress.Leave(number, part.tally.runningTasks())
	if part.tally.lost+part.tally.notStarted != "" && part.stopped == nil {
		a.reporter.Note(fmt.Sprintf("slice %d of %d was lost (%s)", number+1, len(a.parts), report.List(part.hosts, 4)))
	}
	a.order.end(number, a.halted.Err() != nil || part.stopped != nil)
}

// answer serves a channel that the controller of a slice has opened. A reply that is lost fails the slice.
func (a *slicedAttempt) answer(number int, channel *stream.Channel, ended <-chan struct{}) {
	var runs <-chan bool
	var halted <-chan struct{}
	switch channel.Name {
	case stream.PlayChannel:
		runs = a.order.runs[number]
	case stream.HaltChannel:
		halted = a.halted.Done()
	default:
		a.keys.answer(channel)
		return
	}
	select {
	case reply := <-runs:
		_ = channel.Send(reply)
	case <-halted:
		_ = channel.Send(true)
	case <-ended:
	}
}
