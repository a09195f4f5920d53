package runner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/ties"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// The caps keep state small. The log has everything.
const (
	maxChangedTasks = 200
	maxFailures     = 30
	maxMessageBytes = 1000
	maxMessageLines = 12
	maxNameBytes    = 200
	maxStdoutBytes  = 32 << 10
)

// tally adds up the events of one controller.
type tally struct {
	// notStarted says why there was no controller, and lost why its stream ended before its last event.
	notStarted, lost string
	ending           event.End
	// abort is why our plugins ended the run, if they did.
	abort string
	evidence

	version string
	// hosts are all that the run could have touched at its start, and groups those of its inventory.
	hosts, groups []string
	// unmatched holds the host patterns of the plays that had no hosts.
	unmatched []string
	// strayPatterns match nothing in the whole inventory. inAPlay holds the hosts that some play has matched.
	strayPatterns []string
	inAPlay       map[string]bool
	counts        map[string]job.Counts
	// finished holds the hosts that were in the last playbook to its end.
	finished map[string]bool
	// ranTask says that some host came to a task other than the gathering of facts.
	ranTask  bool
	failures []report.TaskFailure
	// skippedDelegates are the tasks that were passed over because the host that they are delegated to is unreachable.
	skippedDelegates []report.TaskFailure

	keyRefused bool
	otherKey   map[string]bool
	// notGone holds the hosts that a task could not reach, each with a reason, until they are shown to be gone.
	notGone map[string]string
	// unreached holds, by host, why one of its tasks could not connect.
	unreached map[string]string
	pins      job.Pins
	handlers

	changedTasks []string
	changes      map[string][]string
	changeCount  int
	diffs        diffs
	// mayRun holds, by task, the hosts on which only check mode skipped it.
	mayRun tasksAndHosts

	given Given
	// movedOutputs holds, by output, the variable whose value made it sensitive.
	movedOutputs   map[string]string
	secrets        *secret.Set
	stdout, stderr string
	files          []job.FileUse
	ties           []job.Tie
	outputFiles    map[string]event.OutputFile
}

// newTally starts with the handlers that are pending. An output that holds one of the secrets is sensitive.
func newTally(pending []job.Notification, secrets *secret.Set) *tally {
	return &tally{
		evidence: newEvidence(), handlers: newHandlers(pending), secrets: secrets, counts: map[string]job.Counts{},
		finished: map[string]bool{}, otherKey: map[string]bool{},
		notGone: map[string]string{}, pins: job.Pins{}, changes: map[string][]string{},
		unreached: map[string]string{}, given: Given{}, movedOutputs: map[string]string{}, inAPlay: map[string]bool{},
		outputFiles: map[string]event.OutputFile{},
	}
}

func (t *tally) add(e event.Event) {
	e = event.EditTask(e, func(task *event.Task) { task.Name = report.Shorten(task.Name, maxNameBytes, 2) })
	t.evidence.add(e)
	t.handlers.add(e)
	t.addOfPlaybook(e)
	t.addOfSSH(e)
	t.addOfController(e)
}

func (t *tally) addOfPlaybook(e event.Event) {
	switch e := e.(type) {
	case event.Started:
		t.version = e.Version
	case event.PlaybookStarted:
		t.hosts, t.groups = e.Hosts, e.Groups
		t.finished = map[string]bool{}
	case event.PlayStarted:
		if len(e.Hosts) == 0 && !slices.Contains(t.unmatched, e.Pattern) {
			t.unmatched = append(t.unmatched, e.Pattern)
		}
		for _, host := range e.Hosts {
			t.inAPlay[host] = true
		}
	case event.Unmatched:
		if !slices.Contains(t.strayPatterns, e.Pattern) {
			t.strayPatterns = append(t.strayPatterns, e.Pattern)
		}
	case event.TaskEnded:
		t.addResult(e)
	case event.TaskDiff:
		t.diffs.add(e)
	case event.Output:
		t.addOutput(e)
	case event.Recap:
		maps.Copy(t.counts, e.Totals)
		for _, host := range e.Finished {
			t.finished[host] = true
		}
	case event.Aborted:
		t.abort = cmp.Or(t.abort, e.Message)
	}
}

func (t *tally) addOfSSH(e event.Event) {
	switch e := e.(type) {
	case event.LoggedIn:
		if e.Pins != nil {
			t.pins[e.Host] = e.Pins
		}
	case event.KeyRefused:
		t.keyRefused = true
	case event.KeyChanged:
		t.otherKey[e.Host] = true
	case event.Gone:
		delete(t.notGone, e.Host)
	case event.NotGone:
		t.notGone[e.Host] = e.Why
	}
}

func (t *tally) addOfController(e event.Event) {
	switch e := e.(type) {
	case event.LogLine:
		switch e.Stream {
		case "stdout":
			t.stdout = keepEnds(t.stdout, e.Line)
		case "stderr":
			t.stderr = keepEnds(t.stderr, e.Line)
		}
	case event.FilesUsed:
		for _, use := range e.Uses {
			use.Hosts = e.Hosts
			t.files = append(t.files, use)
		}
	case event.TiesFound:
		t.ties = append(t.ties, e.Ties...)
	case event.Decrypted:
		for _, variable := range e.Variables {
			for _, found := range ties.InVariables("a vault", variable.Value) {
				t.ties = append(t.ties, found.Tie)
			}
		}
	case event.OutputFile:
		t.outputFiles[e.Name] = e
	case event.End:
		t.ending = e
	}
}

func keepEnds(text, line string) string {
	text += line + "\n"
	if len(text) > maxStdoutBytes {
		return report.Shorten(text, maxStdoutBytes*3/4, maxStdoutBytes)
	}
	return text
}

func failureMessage(e event.TaskEnded) string {
	return report.Shorten(e.Message, maxMessageBytes, maxMessageLines)
}

func (t *tally) addResult(e event.TaskEnded) {
	t.counts[e.Host] = e.Counts
	if e.Unreached != "" {
		t.notGone[e.Unreached] = "nothing shows that it is"
		t.unreached[e.Host], _, _ = strings.Cut(failureMessage(e), "\n")
	}
	t.ranTask = t.ranTask || e.Action != "gather_facts"
	failure := report.TaskFailure{
		Host: e.Host, Task: e.Name, Path: e.Path, Unreachable: e.Status != event.Failed,
		Message: failureMessage(e),
	}
	switch {
	case e.Status == event.Changed:
		if len(t.changedTasks) < maxChangedTasks && !slices.Contains(t.changedTasks, e.Name) {
			t.changedTasks = append(t.changedTasks, e.Name)
		}
		// Past the cap, each host still gets one task, since drift names the hosts that are to be repaired.
		t.changeCount++
		if t.changeCount <= maxChangedTasks || t.changes[e.Host] == nil {
			t.changes[e.Host] = append(t.changes[e.Host], e.Name)
		}
	case e.Status == event.Failed || e.Status == event.Unreachable:
		t.failures = append(t.failures, failure)
	case e.MayRun:
		t.mayRun.add(e.Name, e.Host)
	case e.Unreached != "":
		failure.Host = e.Unreached
		t.skippedDelegates = append(t.skippedDelegates, failure)
	}
}
