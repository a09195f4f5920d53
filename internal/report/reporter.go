package report

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
)

// Reporter feeds one stream of events to the log, the progress lines and the tally. It is safe for concurrent use.
type Reporter struct {
	Masker Masker

	mu       sync.Mutex
	log      *Log
	progress progress
	tally    *Tally
	places   *strings.Replacer
	started  time.Time
	waits    map[string]string
	warnings []Warning
	done     chan struct{}
}

// NewReporter starts reporting on a run. print takes the progress lines, and may be nil.
func NewReporter(name string, log *Log, print func(line string)) *Reporter {
	r := &Reporter{log: log, places: strings.NewReplacer(), started: time.Now(), waits: map[string]string{}, done: make(chan struct{})}
	r.tally = newTally(&r.Masker)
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

// NamePlaces shows paths as the user knows them: from Terraform's folder, and a temporary file by its attribute.
func (r *Reporter) NamePlaces(root string, names map[string]string) {
	var pairs []string
	for path, name := range names {
		pairs = append(pairs, path, name)
	}
	if root != "/" {
		pairs = append(pairs, root+string(filepath.Separator), "")
	}
	r.places = strings.NewReplacer(pairs...)
}

// Explain makes an error of Ansible's or of ours fit to be shown.
func (r *Reporter) Explain(err error) string { return r.places.Replace(r.Masker.Clean(err.Error())) }

// Event reports one event.
func (r *Reporter) Event(e ansible.Event) {
	if e.Kind != ansible.Output {
		e.Name, e.Message, e.Detail = r.Masker.Clean(e.Name), r.Masker.Clean(e.Message), r.Masker.Clean(e.Detail)
		e.Path, e.Pattern = r.places.Replace(printable(e.Path)), r.Masker.Clean(e.Pattern)
	}
	if e.Kind == ansible.Error {
		e.Message = r.places.Replace(e.Message)
	}
	e.Host = printable(e.Host)
	for i, host := range e.Hosts {
		e.Hosts[i] = printable(host)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if e.Kind == ansible.Wait {
		if r.waits[e.Host] == e.Message {
			return
		}
		r.waits[e.Host] = e.Message
	}
	r.log.event(e)
	r.progress.event(e)
	r.tally.event(e)
}

// Logf writes to the log alone.
func (r *Reporter) Logf(format string, args ...any) {
	r.Event(ansible.Event{Kind: ansible.Text, Message: fmt.Sprintf(format, args...)})
}

// Warning is something that went wrong without failing the run.
type Warning struct{ Summary, Detail string }

// Warn keeps a warning for the end of the run.
func (r *Reporter) Warn(summary, detail string) {
	r.Logf("%s\n%s", summary, detail)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings = append(r.warnings, Warning{summary, r.Masker.Clean(detail)})
}

// EndAttempt returns the tally of the events so far, and starts another.
func (r *Reporter) EndAttempt() *Tally {
	r.mu.Lock()
	defer r.mu.Unlock()
	tally := r.tally
	r.tally = newTally(&r.Masker)
	for _, task := range tally.Running() {
		r.log.write(fmt.Sprintf("%s: interrupted: %s", task.Host, taskAt(task.Task, task.Path)))
	}
	r.progress.flush()
	r.progress.open = nil
	return tally
}

// Close writes the run's last line, and returns its warnings.
func (r *Reporter) Close(outcome string) []Warning {
	close(r.done)
	r.Event(ansible.Event{Kind: ansible.Note, Message: fmt.Sprintf("%s (%s)", outcome, elapsed(r.started))})
	if err := r.log.close(); err != nil {
		return append(r.warnings, Warning{"The run's log is missing or incomplete", fmt.Sprintf("%v. Free some space, or set the provider's log_dir.", err)})
	}
	return r.warnings
}
