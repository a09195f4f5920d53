package converge

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/sshaccess"
)

const tooManyFiles = "Playbook has too many files"

// Outcome is what the user is told.
type Outcome struct {
	// Failure is nil on success. InTeardown says that it is a teardown playbook's.
	Failure    *report.Failure
	InTeardown bool
	// Excused holds the failures of teardown playbooks that were to be continued past.
	Excused  []*report.Failure
	Warnings []report.Warning
}

// Apply runs the playbook if anything calls for it. previous is the configuration that state holds.
func (c Converger) Apply(ctx context.Context, last Record, previous, spec Spec) (Record, Outcome) {
	now, layout := spec.Inputs(), c.layout(spec)
	reasons := Reasons(last, now, c.ChangedFiles(last, spec))
	if len(reasons) == 0 {
		return c.Keep(ctx, last, spec)
	}
	course := plot(last, reasons, spec.ChangedHostsOnly)

	var outcome Outcome
	last.Memory.Departures = departures(last.Memory, course, previous, spec)
	last.Memory.Departures = c.seeOff(ctx, last, spec, &outcome)
	if outcome.Failure != nil {
		last.Status, last.LogFile, last.ChangedFiles, last.Drift = runner.Failed, outcome.Failure.LogFile, nil, nil
		// With the drift goes the knowledge of which hosts need a run, so all do.
		last.Memory.Others = nil
		last.Memory.Hosts = slices.Clone(last.Memory.Hosts)
		for i := range last.Memory.Hosts {
			last.Memory.Hosts[i].Current = false
		}
		return last, outcome
	}

	files := fingerprint.Before(layout)
	result := c.Run(ctx, course.runSpec(last, spec, now))
	next := Record{SucceededAt: last.SucceededAt, Memory: course.after(last.Memory, now, result)}
	var err error
	if next.Memory.Files, err = files.After(layout, result.Accesses, course.remembered(last, spec, result), len(course.skip) > 0); err != nil && result.Failure == nil {
		result.Status, result.Failure = runner.Failed, &report.Failure{Summary: tooManyFiles, Cause: err.Error(), LogFile: result.LogFile}
	}
	if next.Summary = course.summary(last, now, result); result.Failure == nil {
		next.SucceededAt = result.FinishedAt
	}
	next.Memory.Pins = next.Pins
	outcome.Failure, outcome.Warnings = result.Failure, append(outcome.Warnings, result.Warnings...)
	return next, outcome
}

// Keep takes up a configuration that calls for no run. It leaves the results as they are, as the plan said.
func (c Converger) Keep(ctx context.Context, last Record, spec Spec) (Record, Outcome) {
	last.ChangedFiles, last.Drift = nil, nil
	layout := c.layout(spec)
	if last.Memory.Version != 0 {
		last.Memory.Files = last.Memory.Files.Rebased(layout)
		return last, Outcome{}
	}

	// The hosts are adopted as configured with today's inputs and files.
	survey := spec.Spec
	survey.Name, survey.Occasion.Event, survey.Survey, survey.Retries = spec.Label()+".adopt", runner.Check, true, 0
	survey.Progress = func(string) {}
	files := fingerprint.Before(layout)
	result := c.Run(ctx, survey)
	if result.Failure != nil {
		return last, Outcome{Failure: result.Failure}
	}
	last.Memory = course{}.after(Memory{}, spec.Inputs(), result)
	var err error
	if last.Memory.Files, err = files.After(layout, result.Accesses, fingerprint.Files{}, false); err != nil {
		result.Warnings = append(result.Warnings, report.Warning{Summary: tooManyFiles, Detail: err.Error()})
	}
	return last, Outcome{Warnings: result.Warnings}
}

// Adopted returns the record of hosts that something else has configured.
func Adopted(at time.Time) Record {
	return Record{Summary: runner.Summary{Status: runner.Adopted}, SucceededAt: at}
}

func (c course) runSpec(last Record, spec Spec, now fingerprint.Set) runner.Spec {
	run := spec.Spec
	run.Pins, run.Reason = last.pins(), Explain(c.reasons)
	run.Occasion = runner.Occasion{Event: runner.Update, Added: c.subjects(HostAdded), Changed: c.subjects(HostChanged), Removed: c.removed(last.Memory, now)}
	if last.SucceededAt.IsZero() {
		run.Occasion.Event = runner.Create
	}
	if last.Memory.Version == 0 {
		run.Occasion.Added = now.Order
	}
	if len(c.skip) > 0 {
		// A new host that no play selects is no mistake.
		run.SkipHosts, run.AllowNoHosts = slices.Sorted(maps.Keys(c.skip)), run.AllowNoHosts || !last.SucceededAt.IsZero()
	}
	return run
}

// remembered returns the earlier files, if this run may have passed some of them by.
func (c course) remembered(last Record, spec Spec, result runner.Result) fingerprint.Files {
	if len(c.skip)+len(spec.Tags)+len(spec.SkipTags)+len(spec.Limit) > 0 || result.Failure != nil {
		return last.Memory.Files
	}
	return last.Memory.Files.Products()
}

// summary adds to a run's results those of the hosts that it left out.
func (c course) summary(last Record, now fingerprint.Set, result runner.Result) runner.Summary {
	summary := result.Summary
	for name := range c.skip {
		if earlier, ok := last.Hosts[name]; ok {
			summary.Hosts[name] = earlier
		}
	}
	if len(c.skip) > 0 || result.Failure != nil {
		summary.Outputs = summary.Outputs.Over(last.Outputs)
		for _, name := range c.subjects(HostRemoved) {
			delete(summary.Outputs, name)
		}
	}
	maps.DeleteFunc(summary.Pins, func(name string, _ sshaccess.Pin) bool {
		_, declared := now.Hosts[name]
		return !declared
	})
	return summary
}

// pins returns the pins of private state or, for a tainted resource that has lost it, the keys in its attributes.
func (r Record) pins() map[string]sshaccess.Pin {
	if r.Memory.Version == 0 {
		return r.Pins
	}
	return r.Memory.Pins
}
