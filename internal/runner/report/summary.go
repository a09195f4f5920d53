package report

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// SummaryVariable names the file whose Markdown GitHub shows on a job's page.
const SummaryVariable = "GITHUB_STEP_SUMMARY"

const (
	// maxSummaryBytes is GitHub's limit for one step. Past it, GitHub shows nothing of the step's summary.
	maxSummaryBytes    = 1 << 20
	mostSlowTasks      = 5
	mostChangedInTable = 30
)

// Summary is what a run adds to the summary of a job. Its Failure and ChangedTasks are masked already.
type Summary struct {
	Name, Reason, Status string
	// Hosts is the attribute summary.
	Hosts        string
	Failure      *Failure
	ChangedTasks []string
}

// taskTime is how long a task took, from its first start to its last result, over all batches.
type taskTime struct {
	name string
	took time.Duration
}

func (p *progress) slowest() []taskTime {
	var times []taskTime
	for _, task := range p.times {
		times = append(times, task)
	}
	slices.SortFunc(times, func(a, b taskTime) int {
		return cmp.Or(cmp.Compare(b.took, a.took), cmp.Compare(a.name, b.name))
	})
	return times[:min(len(times), mostSlowTasks)]
}

// logSlowest writes to the log alone. The caller holds the lock.
func (r *Reporter) logSlowest() {
	var lines []string
	for _, task := range r.progress.slowest() {
		lines = append(lines, fmt.Sprintf("%7s  %s", duration(task.took), task.name))
	}
	if lines != nil {
		r.log.entry("Slowest tasks:", lines...)
	}
}

var markdownPunctuation = regexp.MustCompile("[\\\\`*_{}\\[\\]()#+!|~$@:]")

// plainText keeps a text from being read as Markdown, as HTML, as a mention or as a link.
func plainText(text string) string {
	escapeHTML := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	return escapeHTML(markdownPunctuation.ReplaceAllString(oneLine(text), `\$0`))
}

// AppendSummary adds a run's section to a file in one write, since runs that go on at once share the file.
func (r *Reporter) AppendSummary(file string, s Summary) {
	var text strings.Builder
	fmt.Fprintf(&text, "\n### Ansible run %s: %s\n\n", plainText(r.mask(s.Name)), s.Status)
	fmt.Fprintf(&text, "%s\n\nReason: %s\n\n", s.Hosts, plainText(r.mask(s.Reason)))
	if s.Failure != nil {
		cause := s.Failure.Summary + "\n\n" + Shorten(s.Failure.Cause, 8000, 120)
		fmt.Fprintf(&text, "<pre>%s</pre>\n\n", html.EscapeString(r.mask(cause)))
	}
	if len(s.ChangedTasks) > 0 {
		text.WriteString("| Changed tasks |\n|---|\n")
		for _, task := range s.ChangedTasks[:min(len(s.ChangedTasks), mostChangedInTable)] {
			fmt.Fprintf(&text, "| %s |\n", plainText(r.mask(task)))
		}
		if more := len(s.ChangedTasks) - mostChangedInTable; more > 0 {
			fmt.Fprintf(&text, "| and %d more |\n", more)
		}
	}
	r.mu.Lock()
	slowest := r.progress.slowest()
	r.mu.Unlock()
	if len(slowest) > 0 {
		text.WriteString("\n| Slowest tasks | Time |\n|---|--:|\n")
	}
	for _, task := range slowest {
		fmt.Fprintf(&text, "| %s | %s |\n", plainText(r.mask(task.name)), duration(task.took))
	}
	if err := appendWithinLimit(file, text.String()); err != nil {
		r.Warn("The job's summary could not be written", fmt.Sprintf("%v. The log has all that it would say.", err))
	}
}

func appendWithinLimit(path, text string) error {
	if info, err := os.Stat(path); err == nil && info.Size()+int64(len(text)) > maxSummaryBytes {
		return fmt.Errorf("%s would pass GitHub's limit of 1 MiB", SummaryVariable)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
