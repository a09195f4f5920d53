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

// TaskFailure is a task that failed on a host, or that was running there when the run ended.
type TaskFailure struct {
	Host, Task, Path, Message string
	Unreachable               bool
}

// Describe lists failures, with the hosts that failed alike named together.
func Describe(failures []TaskFailure) string {
	var causes []TaskFailure
	hosts := map[TaskFailure][]string{}
	for _, failure := range failures {
		host := failure.Host
		failure.Host = ""
		if hosts[failure] == nil {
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
