// Package observe turns the notes of the Python observer into the uses of files that a controller reports.
// It follows the notes as they are written, so that each file is digested when the run first uses it.
package observe

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/ties"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// interval is how long a file may wait for its digest. One that changes meanwhile is stale, and reruns the playbook.
const interval = 40 * time.Millisecond

// Note is one line from observer.py.
type Note struct {
	// Use is a use of Path, or an event: see collector.take.
	Use string
	// Task is the task whose fork or module wrote the note. Play is the play at hand in Ansible's main process,
	// and in the note that starts a task.
	Task   int
	Play   string
	Module bool

	// Kind, Stamp, a link's Target and a directory's Names are from just before the use.
	Path, Kind, Target, Pattern string
	Stamp                       disk.Stamp
	Names                       []string
	// Content says that the playbook's own code read or listed Path, and not a library for itself.
	Content bool
	// Whole says that a write is to all that is under Path.
	Whole bool

	// Hosts are those of a play or a task. AllHosts says that it works for the other hosts too.
	Hosts     []string
	AllHosts  bool `json:"all_hosts"`
	Delegated bool
	// Async says that the task's module may go on after the task has ended.
	Async bool `json:"is_async"`
	Roles []string

	Command      string
	StartsModule bool `json:"starts_module"`
	Time         int64
}

// ErrIncomplete means that notes were lost.
var ErrIncomplete = errors.New("the list of the files that the run used could not be written in full, so later " +
	"changes to them could go unnoticed; check that the temporary directory (TMPDIR) has free space")

// Follower reads a file of notes while it grows.
type Follower struct {
	file       *os.File
	reader     *bufio.Reader
	partial    []byte
	collector  *collector
	err        error
	stop, done chan struct{}
}

// Follow makes the file of notes, and starts to read it.
func Follow(path string) (*Follower, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot write the run's temporary files: %w", err)
	}
	f := &Follower{
		file: file, reader: bufio.NewReader(file), collector: newCollector(),
		stop: make(chan struct{}), done: make(chan struct{}),
	}
	go func() {
		defer close(f.done)
		for {
			select {
			case <-f.stop:
				return
			case <-time.After(interval):
				f.read()
			}
		}
	}()
	return f, nil
}

func (f *Follower) read() {
	for {
		line, err := f.reader.ReadBytes('\n')
		f.partial = append(f.partial, line...)
		if err != nil {
			if err != io.EOF {
				f.err = ErrIncomplete
			}
			return
		}
		var note Note
		if json.Unmarshal(f.partial, &note) == nil {
			f.collector.take(note)
		} else {
			f.err = ErrIncomplete
		}
		f.partial = f.partial[:0]
	}
}

// Finish returns the uses, once the observed program has ended. Uses with the same hosts share one slice of them.
// If local commands ran, it searches the directories for what they wrote. With an error, the uses are not all.
func (f *Follower) Finish(dirs ...string) ([]job.FileUse, error) {
	close(f.stop)
	<-f.done
	defer f.file.Close()
	f.read()
	uses := f.collector.uses(dirs)
	// An observer that cannot write a note removes the file.
	if _, err := os.Stat(f.file.Name()); err != nil || len(f.partial) > 0 {
		f.err = ErrIncomplete
	}
	if f.err == nil && f.collector.hasUnobservedTask() {
		f.err = errors.New("this provider does not work with this version of ansible-core: it ran a task in a " +
			"process whose use of files could not be observed; upgrade the provider, or use an earlier ansible-core")
	}
	if f.err != nil {
		uses = append(uses, job.FileUse{Use: job.UseUnknown})
	}
	return uses, f.err
}

// Started tells whether the observer started in a program that had it in its PYTHONPATH. Call it after Finish.
func (f *Follower) Started() bool { return f.collector.task(0).startedModule }

// Ties returns the ties in the files that the program read. Call it after Finish.
func (f *Follower) Ties() []ties.Found { return f.collector.ties }
