package report

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// diffLeftOut stands in for the changes to a file that holds a secret.
const diffLeftOut = "The changes are not shown, because the file holds a secret before or after them."

// Reporter feeds a run's events to the log and the progress lines. It is safe for concurrent use.
type Reporter struct {
	Masker Masker

	// root is Terraform's directory with a slash at its end, which is left out of the paths that are shown.
	root    string
	started time.Time
	done    chan struct{}

	mu       sync.Mutex
	log      *Log
	progress progress
	waits    map[string]string
	warnings []Warning
}

// NewReporter starts reporting on a run. print takes the progress lines, and may be nil.
func NewReporter(name, root string, log *Log, print func(line string)) *Reporter {
	r := &Reporter{log: log, started: time.Now(), waits: map[string]string{}, done: make(chan struct{})}
	if root != "/" && root != "" {
		r.root = root + "/"
	}
	r.progress = progress{waiting: map[string]string{}, print: func(line string) {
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

// Clean makes an error's text fit to be shown: without secrets, and with paths from Terraform's directory.
func (r *Reporter) Clean(text string) string { return r.relative(r.Masker.Clean(text)) }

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
	switch e.Kind {
	case job.Output:
		return e
	case job.Secret, job.Decrypted:
		r.Masker.Add(e.Texts...)
	case job.Diff:
		// Masking the lines would not do: the other side may hold an earlier secret, which is no longer known.
		for _, side := range append(e.Texts, e.Detail) {
			if r.Masker.MayHold(side) {
				e.Detail = diffLeftOut
			}
		}
	}
	e.Name, e.Message, e.Detail = r.Masker.Clean(e.Name), r.Masker.Clean(e.Message), r.Masker.Clean(e.Detail)
	e.Path, e.Pattern = r.relative(printable(e.Path)), r.Masker.Clean(e.Pattern)
	e.Ending.Error = r.Clean(e.Ending.Error)
	if e.Kind == job.Error {
		e.Message = r.relative(e.Message)
	}
	e.Host, e.Unreached = printable(e.Host), printable(e.Unreached)
	for _, names := range [][]string{e.Hosts, e.Groups} {
		for i, name := range names {
			names[i] = printable(name)
		}
	}
	for i := range e.Handlers {
		e.Handlers[i].Name = oneLine(r.Masker.Clean(e.Handlers[i].Name))
	}
	totals := make(map[string]job.Counts, len(e.Totals))
	for host, counts := range e.Totals {
		totals[printable(host)] = counts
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
	r.Note(fmt.Sprintf("%s (%s)", outcome, elapsed(r.started)))
	if err := r.log.close(); err != nil {
		return append(r.warnings, Warning{"The run's log is missing or incomplete",
			fmt.Sprintf("%v. Free some space, or set the provider's log_dir.", err)})
	}
	return r.warnings
}
