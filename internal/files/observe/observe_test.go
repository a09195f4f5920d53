package observe

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// run plays the observer's part: it notes each use just before it happens.
type run struct {
	*testing.T
	dir       string
	collector *collector
	// context is whose notes they are.
	context Note
	uses    []job.FileUse
}

func newRun(t *testing.T, files ...string) *run {
	r := &run{T: t, dir: paths.Resolve(t.TempDir()), collector: newCollector()}
	for _, name := range files {
		r.write(name, "old")
	}
	tick()
	return r
}

// tick returns a time that is later than that of each file so far, and not later than that of any file from now on.
func tick() int64 {
	now := time.Now().UnixNano()
	time.Sleep(12 * time.Millisecond) // Files get their times from a clock that may be this far behind.
	return now + 1
}

func (r *run) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *run) path(name string) string { return filepath.Join(r.dir, name) }

func (r *run) write(name, content string) {
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	r.must(os.WriteFile(r.path(name), []byte(content), 0o644))
}

func (r *run) noteOf(use, name string) Note {
	note := about(r.path(name), r.context)
	note.Use = use
	note.Names, _ = disk.Names(note.Path)
	return note
}

func (r *run) note(use string, names ...string) {
	for _, name := range names {
		r.collector.take(r.noteOf(use, name))
	}
}

func (r *run) task(task Note, work func()) {
	task.Use, task.Task = "task", len(r.collector.tasks)+1
	r.collector.take(task)
	earlier := r.context
	r.context = Note{Task: task.Task, Module: task.Module}
	work()
	r.collector.take(Note{Use: "task_ended", Task: task.Task, Time: tick()})
	r.context = earlier
}

func (r *run) module(work func()) { r.task(Note{Module: true, Hosts: []string{"localhost"}}, work) }

func (r *run) command(work func()) {
	r.module(func() {
		id := fmt.Sprint(r.context.Task)
		r.collector.take(Note{Use: "command", Task: r.context.Task, Command: id, Time: tick()})
		work()
		r.collector.take(Note{Use: "command_ended", Command: id, Time: tick()})
	})
}

// want compares the uses of one kind, each as "name=digest", where a file's digest is given by its content.
func (r *run) want(kind job.Use, want ...string) {
	r.Helper()
	if r.uses == nil {
		r.uses = r.collector.uses([]string{r.dir})
	}
	var got []string
	contents := strings.NewReplacer(disk.Text("old"), "old", disk.Text("new"), "new")
	for _, use := range r.uses {
		if use.Use == kind {
			got = append(got, strings.TrimPrefix(use.Path, r.dir+"/")+"="+contents.Replace(use.Digest))
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		r.Errorf("%s: %q, want %q", kind, got, want)
	}
}

func TestAFileIsDigestedAsItWasAtItsFirstUse(t *testing.T) {
	r := newRun(t, "later", "at-once", "twice", "dir/a")
	r.note("read", "later", "twice", "absent")
	r.note("listed", "dir")
	late := r.noteOf("read", "at-once")
	for _, name := range []string{"later", "at-once", "twice", "dir/b"} {
		r.write(name, "new")
	}
	r.collector.take(late)
	r.note("read", "twice")
	r.want(job.UseRead, "at-once=!", "later=old", "twice=!")
	r.want(job.UseLookedAt, "absent=", "at-once=file", "dir/a=file", "dir=dir", "later=file", "twice=file")
	r.want(job.UseWritten)
}

func TestWhatARunWritesIsKnownFileByFile(t *testing.T) {
	r := newRun(t, "touched", "same", "beside", "removed/a", "log", "fetched")
	r.must(os.Symlink(".", r.path("alias")))
	r.note("read", "touched", "same", "beside", "removed/a", "alias/log")
	r.module(func() {
		r.note("touched", "touched")
		r.must(os.Chtimes(r.path("touched"), time.Now(), time.Now()))
		r.note("written", "same", "log", "made", "overtaken")
		r.write("same", "old")
		for _, name := range []string{"log", "made", "overtaken", "tmp/a"} {
			r.write(name, "new")
		}
		whole := r.noteOf("written", "removed")
		whole.Whole = true
		r.collector.take(whole)
		r.must(os.RemoveAll(r.path("removed")))
		r.note("temporary", "tmp")
		r.note("read", "tmp/a", "fetched")
		r.note("delivered", "fetched")
	})
	r.write("overtaken", "edited")
	r.want(job.UseWritten, "alias/log=new", "fetched=old", "log=new", "made=new", "overtaken=!", "removed/a=",
		"removed=")
	r.want(job.UseRead, "alias/log=old", "beside=old", "removed/a=old", "same=old", "touched=old")
	r.want(job.UseNever, "tmp=")
}

func TestWhatChangesWhileALocalCommandRunsIsTheRuns(t *testing.T) {
	r := newRun(t, "in/touched", "in/chmod", "rebuilt", "gone/a", "before", "after")
	r.note("read", "in/touched", "gone/a")
	r.note("looked_at", "rebuilt", "out")
	r.write("before", "new")
	r.command(func() {
		for _, name := range []string{"rebuilt", "out/unused", "out/cleaned"} {
			r.write(name, "new")
		}
		r.write("in/touched", "old")
		r.must(os.Chmod(r.path("in/chmod"), 0o755))
		r.must(os.Remove(r.path("gone/a")))
	})
	r.note("read", "rebuilt", "out/cleaned", "in/chmod")
	r.note("looked_at", "out")
	r.must(os.Remove(r.path("out/cleaned")))
	r.write("after", "new")
	r.want(job.UseWritten, "gone/a=", "gone=dir", "out/cleaned=", "out/unused=new", "rebuilt=new")
	r.want(job.UseRead, "gone/a=old", "in/chmod=old", "in/touched=old", "out/cleaned=new", "rebuilt=new")
}

func TestWhichHostsDependOnAFile(t *testing.T) {
	want := map[string]string{
		"web/tasks/main.yml": "web-1 web-2", "web/files/unread": "web-1 web-2", "web/files/shared": "db-1 web-1 web-2",
		"web/library/m": "all", "web/vars/all.yml": "all", "db/files/a": "db-1", "once/tasks/main.yml": "all",
		"idle/tasks/main.yml": "none", "template": "web-2", "vars.yml": "all", "for-fetch": "all", "lookup.py": "all",
	}
	r := newRun(t)
	for name := range want {
		r.write(name, "old")
	}
	r.note("read", "web/vars/all.yml")
	for play, hosts := range map[string][]string{
		"web": {"web-1", "web-2"}, "db": {"db-1"}, "once": {"db-1"}, "idle": nil,
	} {
		r.context = Note{Play: play}
		r.note("role", play)
		r.note("read", "vars.yml")
		r.collector.take(Note{Use: "play", Play: play, Hosts: hosts})
	}
	r.task(Note{Hosts: []string{"web-2"}}, func() { r.note("read", "template", "vars.yml", "lookup.py") })
	r.task(Note{Hosts: []string{"db-1"}}, func() { r.note("read", "web/files/shared") })
	r.task(Note{Hosts: []string{"db-1"}, AllHosts: true, Roles: []string{r.path("once")}}, func() {})
	r.task(Note{Hosts: []string{"db-1"}}, func() {
		r.note("read", "for-fetch")
		r.note("written", "fetched")
		r.write("fetched", "new")
	})
	for _, use := range r.collector.uses([]string{r.dir}) {
		name, got := use.Path[len(r.dir)+1:], strings.Join(use.Hosts, " ")
		if got == "" {
			got = map[bool]string{true: "none", false: "all"}[use.NoHost]
		}
		if use.Use == job.UseLookedAt && want[name] != "" {
			if got != want[name] {
				t.Errorf("%s: %s, want %s", name, got, want[name])
			}
			delete(want, name)
		}
	}
	if len(want) > 0 {
		t.Errorf("no use of %v", want)
	}
}

func TestNotesThatAreNotWholeFailTheRun(t *testing.T) {
	line := func(note Note) string {
		encoded, _ := json.Marshal(note)
		return string(encoded) + "\n"
	}
	whole := line(Note{Use: "task", Task: 1}) + line(Note{Use: "looked_at", Path: "/absent"}) +
		line(Note{Use: "task_ended", Task: 1, Time: 1})
	finish := func(notes string, remove bool) error {
		path := filepath.Join(t.TempDir(), "notes")
		follower, err := Follow(path)
		if err = errors.Join(err, os.WriteFile(path, []byte(notes), 0o600)); err != nil ||
			remove && os.Remove(path) != nil {
			t.Fatal(err)
		}
		uses, err := follower.Finish()
		if slices.ContainsFunc(uses, func(use job.FileUse) bool { return use.Use == job.UseUnknown }) != (err != nil) {
			t.Errorf("uses = %v with the error %v", uses, err)
		}
		return err
	}
	if err := finish(whole, false); err != nil {
		t.Error(err)
	}
	for name, err := range map[string]error{
		"cut at the end": finish(whole[:len(whole)-5], false), "cut in the middle": finish(whole[:20]+whole, false),
		"removed":                      finish(whole, true),
		"a task that was not observed": finish(line(Note{Use: "task_ended", Task: 2, Time: 1}), false),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestStillHold(t *testing.T) {
	r := newRun(t, "read", "dir/a")
	r.note("read", "read", "absent")
	r.note("listed", "dir")
	uses := r.collector.uses(nil)
	for _, name := range []string{"absent", "dir/b", "read"} {
		if !StillHold(uses) {
			t.Fatal("they do not hold before the edit of", name)
		}
		r.write(name, "new")
		if StillHold(uses) {
			t.Error("they hold after the edit of", name)
		}
		r.must(os.Remove(r.path(name)))
	}
}
