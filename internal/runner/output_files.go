package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// afterAllPlays is the Play of an output file's step, so that the file takes precedence over set_stats.
const afterAllPlays = math.MaxInt32

// fileStep identifies an output file among what its host gave.
func fileStep(name string, file job.HostFile) job.Step {
	return job.Step{Play: afterAllPlays, Task: name + "\n" + file.Path}
}

// addOutputFiles adds output_files to what the hosts gave. A host that was left out keeps what it gave earlier.
func (r *run) addOutputFiles(ctx context.Context, result *Result) {
	if r.spec.Purpose != job.Apply || len(r.spec.OutputFiles) == 0 {
		return
	}
	steps, toRead := map[string]GivenStep{}, map[string]job.HostFile{}
	for name, file := range r.spec.OutputFiles {
		for _, step := range r.spec.Earlier.Outputs.Given[file.Host] {
			if step.Step == fileStep(name, file) {
				steps[name] = step
			}
		}
		_, hasValue := steps[name]
		isLeftOut := result.Failure == nil && !result.Unfinished[file.Host]
		if result.Finished[file.Host] || isLeftOut && !hasValue {
			toRead[name] = file
		}
	}
	if len(toRead) > 0 {
		maps.Copy(steps, r.readOutputFiles(ctx, toRead, result))
	}
	result.outputFiles = Given{}
	for _, name := range slices.Sorted(maps.Keys(steps)) {
		host := r.spec.OutputFiles[name].Host
		result.outputFiles[host] = append(result.outputFiles[host], steps[name])
	}
}

// readOutputFiles returns the files that it could read, by name. Any other fails the result.
func (r *run) readOutputFiles(ctx context.Context, files map[string]job.HostFile, result *Result) map[string]GivenStep {
	j, err := r.job()
	j.Purpose, j.OutputFiles = job.ReadOutputFiles, files
	j.OnUnreachable = job.Fail
	j.Playbooks = nil
	j.PendingHandlers = nil
	j.Sliced = false
	j.Inventory.Limit = nil
	j.Inventory.SkipHosts = nil
	j.Inventory.NewMachines = nil
	t := newTally(nil, &r.reporter.Secrets)
	if err == nil {
		r.follow(ctx, j, t)
		r.reporter.EndAttempt()
		maps.Copy(r.pins, t.pins)
	}
	var causes []string
	steps := map[string]GivenStep{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		read, wasTried := t.outputFiles[name]
		if wasTried && read.Problem == "" {
			content, _ := json.Marshal(read.Content) // It is a string.
			value := GivenValue{Name: name, JSON: string(content), Sensitive: true}
			steps[name] = GivenStep{fileStep(name, file), []GivenValue{value}}
			continue
		}
		cause := cmp.Or(read.Problem, t.abort, t.notStarted, t.lost, t.ending.Error,
			"the inventory has no host of that name")
		place := r.reporter.Clean(fmt.Sprintf("output_files.%s, %s on %s:", name, file.Path, file.Host))
		causes = append(causes, place+"\n"+report.Indent(cause, 2))
		if result.Finished[file.Host] {
			delete(result.Finished, file.Host)
			result.Unfinished[file.Host] = true
		}
	}
	if causes != nil && result.Failure == nil {
		result.Status, result.Stopped = Failed, errors.Is(ctx.Err(), context.Canceled)
		result.Failure = &report.Failure{
			Summary: "Output file could not be read", Cause: strings.Join(causes, "\n\n"),
			Aftermath: "The playbook itself succeeded.",
		}
	}
	return steps
}

// withOutputFiles returns what was given, with these files in place of any that it held.
func (g Given) withOutputFiles(files Given) Given {
	for host, steps := range g {
		g[host] = slices.DeleteFunc(slices.Clone(steps), func(step GivenStep) bool {
			return step.Play == afterAllPlays
		})
	}
	for host, steps := range files {
		g[host] = append(g[host], steps...)
	}
	return g
}
