package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// expectation is what an attempt was to do.
type expectation struct {
	policy    job.Policy
	label     string
	playbooks int
	timeout   time.Duration
	// declared lists the declared hosts that are not skipped. The rest are the fields of Spec.
	declared, limit, skipHosts, onlyHosts []string
	tagged, allowNoHosts                  bool
	onUnreachable                         job.OnUnreachable
	// mayDoNothing is for a run on some hosts, which no play need select.
	mayDoNothing bool
	// mustReachAHost is for on_destroy, whose hosts Terraform deletes only afterwards.
	mustReachAHost bool
}

func (r *run) expectation(j job.Job) expectation {
	spec, skipped := r.spec, map[string]bool{}
	for _, host := range spec.SkipHosts {
		skipped[host] = true
	}
	declared := slices.DeleteFunc(spec.Inventory.HostNames(), func(host string) bool { return skipped[host] })
	return expectation{
		policy: spec.Purpose.Policy(), label: spec.Label(), playbooks: max(1, len(j.Playbooks)), timeout: spec.Timeout,
		declared: declared, limit: spec.Limit, skipHosts: spec.SkipHosts, onlyHosts: spec.OnlyHosts,
		tagged:       len(spec.Options.Tags)+len(spec.Options.SkipTags) > 0,
		allowNoHosts: spec.AllowNoHosts, onUnreachable: j.OnUnreachable,
		mayDoNothing:   len(spec.SkipHosts) > 0 && spec.Purpose == job.Apply,
		mustReachAHost: spec.TerraformRun.Event == EventDestroy,
	}
}

// verdict turns an attempt's events into a Result. stopped is the error of the run's context, if that has ended.
//
// An attempt succeeds only if its events show that it did. Whatever they do not show is a failure, and a host is
// finished only if nothing but other hosts' failures went wrong.
func verdict(t *tally, want expectation, stopped error) Result {
	result := Result{
		Status: Failed, AnsibleVersion: t.version, ChangedTasks: t.changedTasks, Changes: t.changes,
		Diffs:    t.diffs.String(),
		Failures: t.failures[:min(len(t.failures), maxFailures)], Given: t.given, Stdout: t.stdout, Stderr: t.stderr,
		Warnings: append(t.warnings(), t.movedOutputsWarning()...),
		OtherKey: t.otherKey, Unreached: t.unreached, mayRun: t.mayRun,
	}
	result.failAsAWhole(t, want, stopped)
	if result.Failure != nil {
		t.finished = nil
	} else {
		result.failByHost(t, want)
		result.Finished, result.Unfinished = t.finishedAndNot()
	}
	if result.Failure == nil {
		result.Status = OK
		result.Warnings = append(result.Warnings, t.unmatchedWarning(want)...)
		if len(t.changedTasks) > 0 {
			result.Status = Changed
		}
	}
	result.Hosts = t.hostResults(want.declared)
	return result
}

// failAsAWhole sets a failure that is not some hosts' own.
func (r *Result) failAsAWhole(t *tally, want expectation, stopped error) {
	fail := func(summary, cause string) { r.Failure = &report.Failure{Summary: summary, Cause: cause} }
	// When a host fails, Ansible gives the recap of that playbook and starts no other.
	hostsFailed := t.ending.HostsFailed && t.recaps > 0 && len(t.failures) > 0
	recaps := want.playbooks
	if hostsFailed || !want.policy.RunsTasks {
		recaps = 0
	}
	missing, strayed := t.missing(recaps, t.version), t.touchedOutside(want.onlyHosts)

	switch {
	case stopped != nil && (!t.ended || t.ending.Error != ""):
		r.Status, r.Stopped = Interrupted, !errors.Is(stopped, context.DeadlineExceeded)
		if r.Stopped {
			fail("Playbook was interrupted", t.howFar())
		} else {
			fail(fmt.Sprintf("Playbook timed out after %v", want.timeout), t.howFar())
		}
	case t.notStarted != "":
		fail("Playbook could not run", t.notStarted)
	case t.abort != "":
		fail("Playbook cannot go on", t.abort)
	case t.keyRefused && want.policy.StopsOnRefusedKey:
		fail("Host key was not accepted", report.Describe(t.failures))
		r.Failure.Aftermath = "The run was stopped."
	case t.lost != "":
		fail("Controller was lost", "The process that runs Ansible ended before the run did: "+t.lost+"\n\n"+t.howFar())
	case t.ending.InRequirements:
		fail("Requirements could not be installed", t.ending.Error)
		r.retryable = true
	case t.ending.Signaled && len(t.running) > 0:
		r.Status = Interrupted
		fail("Playbook was interrupted", t.ending.Error+"\n\n"+t.howFar())
	case t.ending.Error != "" && !hostsFailed && len(t.counts) == 0:
		fail("Playbook could not run", t.ending.Error)
	case t.ending.Error != "" && !hostsFailed:
		fail("Playbook stopped with an error", t.ending.Error)
	case missing != "":
		fail("Playbook did not run to its end", missing)
	case len(strayed) > 0:
		fail("Playbook ran on hosts that stay",
			fmt.Sprintf("It was meant for %s alone, and ansible-core %s also ran it on %s.",
				report.List(want.onlyHosts, 10), t.version, report.List(strayed, 10)))
	}
}

// failByHost sets a failure if a host did not finish, or if none ran a task. The events are complete.
func (r *Result) failByHost(t *tally, want expectation) {
	// A playbook can clear a host's failure. The exit status is that of the last play alone.
	failures := slices.DeleteFunc(slices.Clone(t.failures), func(f report.TaskFailure) bool {
		return t.finished[f.Host] && t.ending.Error == ""
	})
	failed, onlyUnreachable := map[string]bool{}, true
	for _, failure := range failures {
		failed[failure.Host] = true
		onlyUnreachable = onlyUnreachable && failure.Unreachable
	}
	cutShort := slices.DeleteFunc(t.unfinished(), func(host string) bool { return failed[host] })
	tolerated := onlyUnreachable && len(cutShort) == 0 && t.mayGoWithoutUnreachable(want)
	unreached := slices.Concat(failures, t.skippedDelegates)

	switch {
	case len(failures) > 0 && !tolerated:
		r.Failure, r.retryable = t.hostsFailed(failures, cutShort), true
	case len(cutShort) > 0:
		r.Failure = &report.Failure{Summary: "Playbook did not run to its end", Cause: fmt.Sprintf(
			"No task failed, and yet Ansible stopped before the end on %s.", report.List(cutShort, 10))}
	case want.onUnreachable == job.SkipIfGone && len(t.notGone) > 0:
		r.Failure, r.retryable = t.hostsFailed(unreached, nil), true
		host := slices.Sorted(maps.Keys(t.notGone))[0]
		r.Failure.Aftermath += fmt.Sprintf(" %s is not gone: %s.", host, t.notGone[host])
	case want.mustReachAHost && len(t.loggedIn) == 0 && !t.allShowedOtherKeys(unreached):
		r.Failure, r.retryable = t.hostsFailed(unreached, nil), true
		r.Failure.Aftermath = "No host could be reached, which looks the same as a network or a VPN that is down."
	case !t.ranTask && want.policy.NeedsATask && !want.allowNoHosts && !want.mayDoNothing:
		r.Failure = t.nothingRan(want)
	case len(unreached) > 0:
		next := "The playbook " + want.label + " went on without the unreachable ones."
		if want.onlyHosts != nil && want.onUnreachable == job.SkipIfGone {
			next += " Terraform deletes a machine before it updates the run, unless the machine has " +
				"create_before_destroy."
		} else if want.onUnreachable == job.Continue {
			next = `on_unreachable is "continue". The next apply tries the unreachable ones again.`
		}
		r.Warnings = append(r.Warnings, report.Warning{
			Summary: "Some hosts could not be reached", Detail: t.hostsFailed(unreached, nil).Detail(next),
		})
	}
}

// mayGoWithoutUnreachable applies on_unreachable. With "continue", some other host must be configured.
func (t *tally) mayGoWithoutUnreachable(want expectation) bool {
	if want.onUnreachable == job.Continue {
		return len(want.skipHosts) > 0 || t.anyRemoteFinished()
	}
	return want.onUnreachable != job.Fail
}

func (t *tally) allShowedOtherKeys(unreached []report.TaskFailure) bool {
	return !slices.ContainsFunc(unreached, func(f report.TaskFailure) bool { return !t.otherKey[f.Host] })
}

// touchedOutside lists the hosts that got a task although the run was only for some others.
func (t *tally) touchedOutside(only []string) []string {
	if len(only) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.touched)), func(host string) bool {
		return slices.Contains(only, host) || job.IsLocalhost(host)
	})
}

// unfinished lists the hosts that were in the run and did not reach its end.
func (t *tally) unfinished() []string {
	hosts := slices.Concat(t.hosts, slices.Collect(maps.Keys(t.touched)))
	slices.Sort(hosts)
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return t.finished[host] })
}

func (t *tally) anyRemoteFinished() bool {
	for host := range t.touched {
		if t.finished[host] && (!job.IsLocalhost(host) || slices.Contains(t.hosts, host)) {
			return true
		}
	}
	return false
}

// finishedAndNot returns the fields of Result.
func (t *tally) finishedAndNot() (finished, unfinished map[string]bool) {
	finished, unfinished = maps.Clone(t.finished), map[string]bool{}
	for _, host := range t.unfinished() {
		unfinished[host] = true
	}
	for key, n := range t.pending {
		if t.finished[n.Host] && !t.leftOut[key] {
			unfinished[n.Host] = true
		}
	}
	// Whether localhost, or a host from add_host, is in a run and what it does there depends on the other hosts in it.
	// So only a run on the same hosts can finish it.
	listed := map[string]bool{}
	for _, host := range t.hosts {
		listed[host] = !job.IsLocalhost(host)
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(unfinished)), func(host string) bool { return !listed[host] }) {
		maps.Copy(unfinished, finished)
	}
	maps.DeleteFunc(finished, func(host string, _ bool) bool { return unfinished[host] })
	return finished, unfinished
}

func (t *tally) hostResults(declared []string) map[string]HostResult {
	results := map[string]HostResult{}
	for _, host := range slices.Concat(declared, t.hosts) {
		results[host] = HostResult{Status: NotRun}
	}
	for host := range t.touched {
		results[host] = HostResult{Status: Interrupted}
	}
	for host, counts := range t.counts {
		status := OK
		switch {
		case counts.Unreachable > 0:
			status = Unreachable
		case counts.Failed > 0:
			status = Failed
		case !t.finished[host]:
			status = Interrupted
		case counts.Changed > 0:
			status = Changed
		}
		results[host] = HostResult{status, counts}
	}
	return results
}
