package report

import (
	"fmt"
	"slices"
	"strings"
)

const mostCauses = 6

// Failure is why a run did not succeed, ready to be shown.
type Failure struct {
	Summary string
	// Cause is the body of the message. Aftermath says in a sentence how the other hosts fared, and may be empty.
	Cause, Aftermath string
	LogFile          string
}

func (f *Failure) Error() string { return f.Summary + ": " + f.Cause }

// Detail lays the failure out, with a sentence on what happens next.
func (f *Failure) Detail(next string) string {
	var footer []string
	if text := strings.TrimSpace(f.Aftermath + " " + next); text != "" {
		footer = append(footer, text)
	}
	if f.LogFile != "" {
		footer = append(footer, "Log: "+f.LogFile)
	}
	return strings.TrimRight(Indent(Shorten(f.Cause, 8000, 120), 2)+"\n\n"+Indent(strings.Join(footer, "\n"), 2), " \n")
}

// HostsFailed explains the tasks that failed.
func (t *Tally) HostsFailed() *Failure {
	lost := map[string]bool{}
	for _, failure := range t.Failures {
		lost[failure.Host] = true
	}
	summary := fmt.Sprintf("Playbook failed on %d of %s", len(lost), Count(len(t.Counts), "host"))
	return &Failure{Summary: summary, Cause: describe(t.Failures), Aftermath: t.aftermath(lost)}
}

// Interrupted says how far the run got.
func (t *Tally) Interrupted(summary string) *Failure {
	running := t.Running()
	for i := range running {
		running[i].Message = "it had not finished"
	}
	if len(running)+len(t.Failures) == 0 {
		return &Failure{Summary: summary, Cause: "No task was running."}
	}
	return &Failure{Summary: summary, Cause: describe(slices.Concat(t.Failures, running))}
}

// NothingRan explains a run in which no host came to a task.
func (t *Tally) NothingRan(tagged bool, limit []string) *Failure {
	var lines []string
	switch {
	case len(t.Unmatched) > 0:
		lines = append(lines, "No host matches: "+List(t.Unmatched, 10))
	case tagged:
		lines = append(lines, "No task is selected by tags and skip_tags.")
	default:
		lines = append(lines, "The plays have no tasks.")
	}
	if limit != nil {
		lines = append(lines, "Limit:  "+List(limit, 10))
	}
	hosts := "none"
	if len(t.Hosts) > 0 {
		hosts = List(t.Hosts, 10)
	}
	lines = append(lines, "Groups: "+printable(List(t.Groups, 40)), "Hosts:  "+hosts)
	return &Failure{Summary: "Playbook ran no task on any host", Cause: strings.Join(lines, "\n"), Aftermath: "Set allow_no_hosts if that is intended."}
}

// describe lists failures, with the hosts that failed alike named together.
func describe(failures []TaskFailure) string {
	var causes []TaskFailure
	hosts := map[TaskFailure][]string{}
	for _, failure := range failures {
		host := failure.Host
		if failure.Host = ""; hosts[failure] == nil {
			causes = append(causes, failure)
		}
		hosts[failure] = append(hosts[failure], host)
	}
	var blocks, others []string
	for i, cause := range causes {
		slices.Sort(hosts[cause])
		if i >= mostCauses {
			others = append(others, hosts[cause]...)
			continue
		}
		head := fmt.Sprintf("%s: task %s", List(hosts[cause], 5), taskAt(`"`+cause.Task+`"`, cause.Path))
		if cause.Unreachable {
			head = strings.Replace(head, ": task ", ": unreachable in task ", 1)
		}
		blocks = append(blocks, head+"\n"+Indent(cause.Message, 2))
	}
	if others != nil {
		blocks = append(blocks, "The log has the causes for "+List(others, 10)+".")
	}
	return strings.Join(blocks, "\n\n")
}

func (t *Tally) aftermath(lost map[string]bool) string {
	var finished, stopped []string
	for _, host := range t.Hosts {
		_, ran := t.Counts[host]
		if t.Finished[host] && ran {
			finished = append(finished, host)
		} else if !t.Finished[host] && !lost[host] {
			stopped = append(stopped, host)
		}
	}
	var sentences []string
	if finished != nil {
		sentences = append(sentences, List(finished, 5)+" finished.")
	}
	if stopped != nil {
		sentences = append(sentences, "Ansible stopped before the end on "+List(stopped, 5)+".")
	}
	return strings.Join(sentences, " ")
}
