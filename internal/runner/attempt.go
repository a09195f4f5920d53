package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/launch"
)

// stopGrace is how long a controller has to send its last events once it is told to stop.
const stopGrace = 8 * time.Second

// attempt runs the playbook once, and returns the verdict.
func (r *run) attempt(ctx context.Context) Result {
	j, err := r.job()
	if missing := r.runner.Missing(r.spec); len(missing) > 0 {
		err = errors.Join(slices.Collect(maps.Values(missing))...)
	}
	t := newTally(r.pending, &r.reporter.Secrets)
	var result Result
	if err == nil && j.Sliced && j.Purpose.Policy().RunsTasks {
		result = r.attemptInSlices(ctx, j, t)
	} else {
		if err != nil {
			t.notStarted = r.reporter.Clean(err.Error())
		} else {
			r.follow(ctx, j, t)
		}
		result = verdict(t, r.expectation(j), ctx.Err())
	}
	maps.Copy(r.pins, t.pins)
	r.pending, r.files = t.pendingHandlers(), append(r.files, t.files...)
	r.ties = append(r.ties, t.ties...)
	return result
}

// follow has a controller run a job, and feeds its events to the reporter and the tally.
func (r *run) follow(ctx context.Context, j job.Job, t *tally) {
	r.followWith(ctx, j, t, r.keys.answer, func(e event.Event) { t.add(r.reporter.Event(e)) })
}

// followWith is follow for a caller that answers the controller's channels and takes its events itself.
func (r *run) followWith(
	ctx context.Context, j job.Job, t *tally, answer func(*stream.Channel), take func(event.Event),
) {
	controller, err := r.runner.start(ctx, j, r.reporter.Note)
	if err == nil {
		r.startReplay(controller.Job)
		err = control(ctx, controller, answer, func(e event.Event) {
			r.rejections.add(e)
			take(e)
		})
	}
	if lost, ok := errors.AsType[lostError](err); ok {
		t.lost = r.reporter.Clean(lost.Error())
	} else if err != nil {
		t.notStarted = r.reporter.Clean(err.Error())
	}
	r.reporter.Interrupted(t.runningTasks())
}

// lostError says that a controller's stream ended before its last event.
type lostError struct{ error }

func (r *Runner) start(ctx context.Context, j job.Job, progress func(string)) (launch.Started, error) {
	if err := ctx.Err(); err != nil {
		return launch.Started{}, err
	}
	return r.Launcher.Start(ctx, j, progress)
}

// control sends a controller its job, and passes on its events up to the last one.
// When the context ends, the controller is told to stop.
func control(
	ctx context.Context, controller launch.Started, answer func(*stream.Channel), take func(event.Event),
) error {
	link := stream.ProviderSide(controller.Stream)
	go serve(link, func(channel *stream.Channel) {
		controller.Files.Serve(channel)
		answer(channel)
	})
	err := exchange(ctx, link, controller.Job, func(e event.Event) {
		if used, isAboutFiles := e.(event.FilesUsed); isAboutFiles {
			used.Uses = controller.Files.Ours(used.Uses)
			e = used
		}
		take(e)
	})
	link.Close()
	if closeErr := controller.Stream.Close(); err != nil && closeErr != nil {
		return lostError{closeErr}
	} else if err != nil {
		return lostError{fmt.Errorf("its stream was closed, or fell silent (%w)", err)}
	}
	return nil
}

func exchange(ctx context.Context, link *stream.Stream, j job.Job, take func(event.Event)) error {
	done := make(chan struct{})
	defer close(done)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-done:
		case <-time.After(stopGrace):
			link.Close()
		}
	})()
	channel, err := link.Open(stream.RunChannel)
	if err != nil {
		return err
	}
	if err := channel.Send(j); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = channel.Send(stream.Stop{}) })() // A broken stream shows below.
	for {
		e, err := channel.ReceiveEvent()
		if err != nil {
			return err
		}
		take(e)
		if _, isLast := e.(event.End); isLast {
			return nil
		}
	}
}

// serve answers the channels that the controller opens, until the stream ends.
func serve(link *stream.Stream, answer func(*stream.Channel)) {
	for {
		channel, err := link.Accept()
		if err != nil {
			return
		}
		go func() {
			defer channel.Close()
			answer(channel)
		}()
	}
}

func (k *keyring) answer(channel *stream.Channel) {
	var request job.SignRequest
	if channel.Name == stream.SignChannel && channel.Receive(&request) == nil {
		_ = channel.Send(k.sign(request)) // Without the reply, the login fails.
	}
}
