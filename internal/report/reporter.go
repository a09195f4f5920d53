// Package report turns a run's events into what people see: the log, progress lines and failure text.
// All of it is masked.
package report

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// Reporter feeds a run's events to the log and the progress lines. It is safe for concurrent use.
type Reporter struct {
	Secrets secret.Set
	// HidesEarlierContent leaves out of diffs what a file held before: it may be a secret that is no longer known.
	HidesEarlierContent bool

	// root is Terraform's directory with a slash at its end, which is left out of the paths that are shown.
	root    string
	started time.Time
	done    chan struct{}

	mu       sync.Mutex
	log      *Log
	progress progress
	waits    map[string]string
	warnings []Warning

	hostNames hostNames
	// decrypted holds the values of vaults, whether or not they are secrets.
	decrypted sync.Map
}

// NewReporter starts reporting on a run. print takes the progress lines, and may be nil.
func NewReporter(name, root string, log *Log, print func(line string)) *Reporter {
	r := &Reporter{log: log, started: time.Now(), waits: map[string]string{}, done: make(chan struct{})}
	if root != "/" && root != "" {
		r.root = root + "/"
	}
	r.hostNames.shown.Store("localhost", "localhost")
	r.progress = progress{waiting: map[string]string{}, times: map[string]taskTime{}, print: func(line string) {
		if print != nil {
			print("[" + oneLine(printable(name)) + "] " + line)
		}
	}}
	go func() {
		for ticks := time.Tick(500 * time.Millisecond); ; {
			select {
			case <-r.done:
				return
			case <-ticks:
				r.mu.Lock()
				r.progress.remind()
				r.mu.Unlock()
			}
		}
	}()
	return r
}

// KeepHostNames exempts the declared hosts' names from masking.
func (r *Reporter) KeepHostNames(names []string) {
	r.learn(job.Event{Kind: job.Playbook, Hosts: names})
}

// Clean makes an error's text fit to be shown: without secrets, and with paths from Terraform's directory.
func (r *Reporter) Clean(text string) string { return r.relative(r.mask(text)) }

// mask drops colour codes first, or dropping one could join the halves of a secret.
func (r *Reporter) mask(text string) string {
	return printable(r.Secrets.Mask(colourCode.ReplaceAllString(text, "")))
}

func (r *Reporter) relative(text string) string { return strings.ReplaceAll(text, r.root, "") }

// Event reports one event, and returns it with its texts fit to be shown. An output is left as it is.
func (r *Reporter) Event(e job.Event) job.Event {
	e = r.clean(e)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e.Kind {
	case job.Wait:
		if r.waits[e.Host] == e.Message {
			return e
		}
		r.waits[e.Host] = e.Message
	case job.Warning:
		r.log.write(e.Name + "\n" + e.Message)
		r.warnings = append(r.warnings, Warning{e.Name, e.Message})
	}
	r.log.event(e)
	r.progress.event(e)
	return e
}

func (r *Reporter) clean(e job.Event) job.Event {
	r.learn(e)
	e.Host, e.Owner, e.Unreached = r.hostName(e.Host), r.hostName(e.Owner), r.hostName(e.Unreached)
	if e.Kind == job.Output {
		return e
	}
	if e.Kind == job.Diff {
		e.Detail = r.shownDiff(e)
	}
	if e.Kind == job.OutputFile {
		e.Message = r.mask(e.Message)
		return e
	}
	for i, tie := range e.Ties {
		e.Ties[i].File = r.mask(tie.File)
		for j, name := range tie.Hosts {
			tie.Hosts[j] = r.hostName(name)
		}
	}
	e.Name, e.Message, e.Detail = r.mask(e.Name), r.mask(e.Message), r.mask(e.Detail)
	e.Pattern, e.File = r.mask(e.Pattern), r.mask(e.File)
	e.Path, e.Ending.Error = r.mask(r.relative(e.Path)), r.Clean(e.Ending.Error)
	if e.Kind == job.Error {
		e.Message = r.relative(e.Message)
	}
	for i, name := range e.Hosts {
		e.Hosts[i] = r.hostName(name)
	}
	for i, name := range e.Groups {
		e.Groups[i] = printable(name)
	}
	for i, handler := range e.Handlers {
		e.Handlers[i].Host, e.Handlers[i].Name = r.hostName(handler.Host), oneLine(r.mask(handler.Name))
	}
	totals := make(map[string]job.Counts, len(e.Totals))
	for host, counts := range e.Totals {
		totals[r.hostName(host)] = counts
	}
	e.Totals = totals
	return e
}

// Logf writes to the log alone.
func (r *Reporter) Logf(format string, args ...any) {
	r.Event(job.Event{Kind: job.Text, Message: fmt.Sprintf(format, args...)})
}

// Note writes a progress line, which the log has too.
func (r *Reporter) Note(line string) { r.Event(job.Event{Kind: job.Note, Message: line}) }

// Warning is something that went wrong without failing the run.
type Warning struct{ Summary, Detail string }

// Warn keeps a warning for the end of the run.
func (r *Reporter) Warn(summary, detail string) {
	r.Event(job.Event{Kind: job.Warning, Name: summary, Message: detail})
}

// Interrupted logs the tasks that were still running when their controller ended.
func (r *Reporter) Interrupted(tasks []TaskFailure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, task := range tasks {
		r.log.write(fmt.Sprintf("%s: interrupted: %s", task.Host, taskAt(task.Task, task.Path)))
	}
}

// EndAttempt prints the progress lines that are due, and forgets the tasks that never ended.
func (r *Reporter) EndAttempt() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress.flush()
	r.progress.open = nil
}

// Close writes the run's last line, and returns its warnings.
func (r *Reporter) Close(outcome string) []Warning {
	close(r.done)
	r.mu.Lock()
	r.logSlowest()
	r.mu.Unlock()
	r.Note(fmt.Sprintf("%s (%s)", outcome, elapsed(r.started)))
	if err := r.log.close(); err != nil {
		return append(r.warnings, Warning{"The run's log is missing or incomplete",
			fmt.Sprintf("%v. Free some space, or set the provider's log_dir.", err)})
	}
	return r.warnings
}
