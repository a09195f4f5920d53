// Package report turns a run's events into what people see: the log, progress lines and failure text.
// All of it is masked.
package report

import (
	"fmt"
	"sync"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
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
	for _, name := range names {
		r.hostNames.shown.LoadOrStore(name, printable(name))
	}
}

// Event reports one event, and returns it with its texts fit to be shown.
func (r *Reporter) Event(e event.Event) event.Event {
	e = r.clean(e)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := e.(type) {
	case event.Waiting:
		if r.waits[e.Host] == e.For {
			return e
		}
		r.waits[e.Host] = e.For
	case event.Warning:
		r.warnings = append(r.warnings, Warning(e))
	}
	r.log.event(e)
	r.progress.event(e)
	return e
}

// Logf writes to the log alone.
func (r *Reporter) Logf(format string, args ...any) {
	r.Event(event.LogLine{Line: fmt.Sprintf(format, args...)})
}

// Note writes a progress line, which the log has too.
func (r *Reporter) Note(line string) { r.Event(event.Progress{Line: line}) }

// Warning is something that went wrong without failing the run.
type Warning struct{ Summary, Detail string }

// Warn keeps a warning for the end of the run.
func (r *Reporter) Warn(summary, detail string) {
	r.Event(event.Warning{Summary: summary, Detail: detail})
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
