package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

const keptLogs = 20

// processStart spares the logs of this apply, in which more than keptLogs runs may share a name.
var processStart = time.Now()

var unsafeInFileName = regexp.MustCompile(`^[.-]|[^\pL\pN._-]+`)

// Log is a run's log file. A failure to write it never fails the run.
type Log struct {
	// Path is empty when the file could not be made.
	Path string
	file *os.File
	err  error
}

// OpenLog starts a log in dir, points <name>.log at it, and removes the oldest logs of that name.
func OpenLog(dir, name string) *Log {
	name = unsafeInFileName.ReplaceAllString(Shorten(name, 100, 2), "_")
	base := fmt.Sprintf("%s-%s-%04x.log", name, time.Now().UTC().Format("20060102T150405Z"), rand.N(1<<16))
	path := filepath.Join(dir, base)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return &Log{err: err}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return &Log{err: err}
	}
	// Some file systems have no links, and the log is whole without one.
	if os.Symlink(base, path+".link") == nil {
		_ = os.Rename(path+".link", filepath.Join(dir, name+".log"))
	}
	prune(dir, name)
	return &Log{Path: path, file: file}
}

func prune(dir, name string) {
	ours := regexp.MustCompile(`^` + regexp.QuoteMeta(name) + `-\d{8}T\d{6}Z-[0-9a-f]{4}\.log$`)
	entries, _ := os.ReadDir(dir) // Sorted by name, which is by time.
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !ours.MatchString(entry.Name()) })
	for _, entry := range entries[:max(0, len(entries)-keptLogs)] {
		if info, err := entry.Info(); err == nil && info.ModTime().Before(processStart) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // Another run may have.
		}
	}
}

func (l *Log) write(text string) {
	if l.file == nil {
		return
	}
	stamp := time.Now().UTC().Format("2006-01-02T15:04:05.000Z ")
	_, err := l.file.WriteString(stamp + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+stamp) + "\n")
	l.err = cmp.Or(l.err, err)
}

func (l *Log) event(e event.Event) {
	switch e := e.(type) {
	case event.Started:
		l.write(fmt.Sprintf("ansible-core %s, configuration file: %s", e.Version, cmp.Or(e.ConfigFile, "none")))
	case event.PlayStarted:
		l.write(fmt.Sprintf("PLAY %s (%s)", e.Name, Count(len(e.Hosts), "host")))
	case event.TaskStarted:
		l.write(fmt.Sprintf("%s: started: %s", e.Host, taskAt(e.Name, e.Path)))
	case event.TaskEnded:
		l.entry(fmt.Sprintf("%s: %s: %s", e.Host, e.Status, e.Name), e.Message, e.Detail)
	case event.TaskNote:
		l.entry(fmt.Sprintf("%s: %s", e.Host, e.Name), e.Message, e.Detail)
	case event.TaskDiff:
		l.entry(fmt.Sprintf("%s: %s", e.Host, e.Name), e.File, e.Lines)
	case event.Waiting:
		if e.For != "" {
			l.write(fmt.Sprintf("%s: waiting for %s", e.Host, e.For))
		}
	case event.Recap:
		for _, host := range slices.Sorted(maps.Keys(e.Totals)) {
			c := e.Totals[host]
			l.write(fmt.Sprintf("RECAP %s: ok=%d changed=%d unreachable=%d failed=%d skipped=%d rescued=%d ignored=%d",
				host, c.OK, c.Changed, c.Unreachable, c.Failed, c.Skipped, c.Rescued, c.Ignored))
		}
	case event.Notified:
		for _, handler := range e.Handlers {
			l.write(fmt.Sprintf("%s: notified: %s", handler.Host, handler.Name))
		}
	case event.Progress:
		l.write(e.Line)
	case event.Warning:
		l.write(e.Summary + "\n" + e.Detail)
	case event.Aborted:
		l.write(e.Message)
	case event.LogLine:
		if strings.TrimSpace(e.Line) != "" {
			l.write(e.Line)
		}
	}
}

func (l *Log) entry(head string, bodies ...string) {
	for _, body := range bodies {
		if body = strings.TrimRight(body, "\n"); body != "" {
			head += "\n" + Indent(body, 4)
		}
	}
	l.write(head)
}

func (l *Log) close() error {
	if l.file == nil {
		return l.err
	}
	return errors.Join(l.err, l.file.Close())
}

func taskAt(name, path string) string {
	if path == "" {
		return name
	}
	return fmt.Sprintf("%s (%s)", name, path)
}
