package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/ties"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// CheckAnsible makes sure that there is an Ansible to do a run with.
func (r *Runner) CheckAnsible(ctx context.Context, spec Spec) error {
	return r.For(spec).Launcher.Check(ctx, r.baseJob(spec))
}

// run is a run in progress.
type run struct {
	runner     *Runner
	spec       Spec
	reporter   *report.Reporter
	keys       keyring
	replay     replayState
	rejections rejections

	// Each attempt takes these over from the one before.
	pins    job.Pins
	pending []job.Notification
	files   []job.FileUse
	ties    []job.Tie
}

// Run runs a playbook. Whatever goes wrong is in the Result, with all that happened before it.
func (r *Runner) Run(ctx context.Context, spec Spec) Result {
	ctx, cancel := r.bound(ctx, spec.Timeout)
	defer cancel()
	started := time.Now()
	log, progress := report.OpenLog(r.LogDir, spec.Label()), spec.Progress
	if progress == nil {
		progress = r.Progress
	}
	current := r.For(spec).newRun(spec, log, progress)
	current.reporter.Logf("%s: %s", spec.TerraformRun.Event,
		cmp.Or(spec.Reason, spec.Playbook.Path, "playbook_content"))

	result := current.retry(ctx)
	current.addOutputFiles(ctx, &result)
	result.combineOutputs(spec)
	result.Ties = ties.Merged(current.ties)
	result.StartedAt = started
	result.FinishedAt = time.Now()
	result.LogFile = log.Path
	result.Pins = current.pins
	result.PendingHandlers = current.pending
	result.Files = current.files
	for _, warning := range result.Warnings {
		current.reporter.Warn(warning.Summary, warning.Detail)
	}
	if result.Failure != nil {
		current.reporter.Logf("%s\n%s", result.Failure.Summary, report.Indent(result.Failure.Cause, 4))
		result.Failure.LogFile = log.Path
	}
	current.finishReplay(&result)
	current.summarize(result)
	result.Warnings = current.reporter.Close(result.lastLine())
	return result
}

func (r *Runner) newRun(spec Spec, log *report.Log, progress func(string)) *run {
	reporter := report.NewReporter(spec.Label(), r.Root, log, progress)
	reporter.Secrets.Add(slices.Concat(r.Secrets(spec), spec.Earlier.Secrets)...)
	reporter.HidesEarlierContent = spec.Earlier.HadWriteOnly || len(r.WriteOnlyValues(spec)) > 0
	reporter.KeepHostNames(spec.Inventory.HostNames())
	current := &run{runner: r, spec: spec, reporter: reporter, pins: job.Pins{}, pending: spec.Earlier.PendingHandlers}
	maps.Copy(current.pins, spec.Earlier.Pins)
	return current
}

// summarize adds a run that did something on hosts to the summary of the pipeline's job.
func (r *run) summarize(result Result) {
	if r.runner.SummaryFile == "" || !r.spec.Purpose.Policy().IsSummarized {
		return
	}
	r.reporter.AppendSummary(r.runner.SummaryFile, report.Summary{
		Name: r.spec.Label(), Reason: cmp.Or(r.spec.Reason, string(r.spec.TerraformRun.Event)),
		Status: string(result.Status), Hosts: result.Summary(), Failure: result.Failure,
		ChangedTasks: result.ChangedTasks,
	})
}

// bound returns a context that also ends when the provider is stopped, and after a timeout unless that is zero.
func (r *Runner) bound(ctx context.Context, timeout time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	forget := context.AfterFunc(r.Stop, cancel)
	cancelTimeout := func() {}
	if timeout > 0 {
		ctx, cancelTimeout = context.WithTimeout(ctx, timeout)
	}
	return ctx, func() {
		cancelTimeout()
		forget()
		cancel()
	}
}

// retry makes attempts until one succeeds, or another would be of no use.
func (r *run) retry(ctx context.Context) Result {
	for number := 1; ; number++ {
		result := r.attempt(ctx)
		r.reporter.EndAttempt()
		delay, isSafe := r.rejections.retryDelay(r.spec.RetryDelay)
		if !result.retryable || !isSafe || number > r.spec.Retries || !r.spec.Purpose.Policy().Retries {
			return result
		}
		r.reporter.Note(fmt.Sprintf("%s. Attempt %d of %d starts in %v",
			result.Failure.Summary, number+1, r.spec.Retries+1, delay))
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			result.Status = Interrupted
			result.Stopped = errors.Is(ctx.Err(), context.Canceled)
			return result
		}
	}
}
