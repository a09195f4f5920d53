package runner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// slice is one controller's part of an attempt.
type slice struct {
	hosts []string
	tally *tally
	// stopped is the error of the run's context, if that had ended when the slice did.
	stopped error
}

// haltsAll tells whether a controller met something that would have stopped a run without slices on all hosts.
func (t *tally) haltsAll(policy job.Policy) bool {
	return t.abort != "" || t.keyRefused && policy.StopsOnRefusedKey
}

// slicesVerdict is verdict for a sliced attempt. whole has had the events of all slices.
//
// Each slice's own tally shows whether its events are complete and its controller did its work. If not, none of its
// hosts is finished. All else, such as which hosts failed or whether any task ran, is judged once, for the whole.
func slicesVerdict(listed listing, whole *tally, parts []*slice, want expectation) Result {
	broken := map[int]Result{}
	halted := slices.ContainsFunc(parts, func(part *slice) bool { return part.tally.haltsAll(want.policy) })
	whole.finished, whole.ending = map[string]bool{}, event.End{}
	for number, part := range parts {
		own, outcome := want, Result{Status: Failed}
		own.onlyHosts = part.hosts
		outcome.failAsAWhole(part.tally, own, part.stopped)
		switch {
		case outcome.Failure == nil:
			maps.Copy(whole.finished, part.tally.finished)
			whole.ending = cmp.Or(whole.ending, part.tally.ending)
		case !halted || part.tally.haltsAll(want.policy): // The others only did as they were told.
			broken[number] = outcome
		}
	}

	whole.hosts, whole.groups = listed.shown.Hosts, listed.shown.Groups
	whole.version = cmp.Or(whole.version, listed.version)
	whole.abort, whole.keyRefused = "", false
	touched := whole.touched
	whole.evidence = newEvidence()
	whole.ended = true
	whole.recaps = want.playbooks
	whole.touched = touched
	result := verdict(whole, want, nil)
	if len(broken) > 0 {
		result.failBySlice(whole, parts, broken)
	} else if lacking := lackingHosts(listed.shown.Hosts, parts); len(lacking) > 0 && result.Failure != nil {
		result.Failure.Cause += fmt.Sprintf("\n\nThe inventory had %s when the hosts were split, and not when their "+
			"slices loaded it. With slices, it must give the same hosts each time.", report.List(lacking, 10))
	}
	return result
}

// lackingHosts returns the listed hosts that no slice had. They did not finish, so the attempt has failed.
func lackingHosts(listed []string, parts []*slice) []string {
	had := map[string]bool{}
	for _, part := range parts {
		for _, host := range part.tally.hosts {
			had[host] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(listed), func(host string) bool { return had[host] })
}

// failBySlice sets the failure of an attempt in which these slices failed as a whole.
func (r *Result) failBySlice(whole *tally, parts []*slice, broken map[int]Result) {
	var causes []string
	var failures []report.TaskFailure
	hosts, numbers := map[string][]string{}, map[string][]string{}
	r.retryable = true
	for number, part := range parts {
		outcome, isBroken := broken[number]
		if !isBroken {
			failures = append(failures, part.tally.failures...)
			continue
		}
		if causes == nil {
			r.Status, r.Failure = outcome.Status, outcome.Failure
		}
		cause := outcome.Failure.Cause
		if hosts[cause] == nil {
			causes = append(causes, cause)
		}
		hosts[cause] = append(hosts[cause], part.hosts...)
		numbers[cause] = append(numbers[cause], fmt.Sprint(number+1))
		r.Stopped = r.Stopped || outcome.Stopped
		r.retryable = r.retryable && outcome.retryable
	}

	var blocks []string
	for _, cause := range causes {
		blocks = append(blocks, fmt.Sprintf("In slice %s of %d (%s):\n%s", report.List(numbers[cause], 10), len(parts),
			report.List(slices.Sorted(slices.Values(hosts[cause])), 5), report.Indent(cause, 2)))
	}
	if len(failures) > 0 {
		blocks = append(blocks, report.Describe(failures))
	}
	r.Failure.Cause = strings.Join(blocks, "\n\n")
	r.Failure.Aftermath = strings.TrimSpace(r.Failure.Aftermath + " " + whole.hostsFailed(nil, nil).Aftermath)
}
