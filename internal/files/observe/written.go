package observe

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// written returns what the run made, changed or removed, with the digest that it left.
// It also corrects the digests of the files that the run only touched.
func (c *collector) written(dirs []string) map[string]string {
	c.firstCommand = math.MaxInt64
	for _, command := range c.commands {
		c.firstCommand = min(c.firstCommand, command.start)
	}
	observed := c.observedWrites()
	c.findUnseen(dirs, observed)
	written := map[string]string{}
	for name, p := range c.paths {
		var writes []Note
		if len(observed) > 0 {
			writes = observed.of(name)
		}
		if len(writes)+len(p.deliverers)+len(p.touches)+len(c.commands) == 0 {
			continue
		}
		if digest, isWritten := c.left(name, p, writes); isWritten {
			written[name] = digest
			p.settleReading(writes, digest)
		}
	}
	return written
}

// writes holds the notes of writes by path, with its links resolved: a file may be read by another name.
type writes map[string][]Note

func (c *collector) observedWrites() writes {
	observed := writes{}
	for name, p := range c.paths {
		if len(p.writes) > 0 {
			// A link that the run made or removed is not a write to its target.
			resolved := paths.ResolveDir(name)
			observed[resolved] = append(observed[resolved], p.writes...)
		}
	}
	return observed
}

func (w writes) of(path string) []Note {
	own := paths.ResolveDir(path)
	notes := slices.Clone(w[own])
	if target := paths.Resolve(own); target != own {
		notes = append(notes, w[target]...)
	}
	for dir := range paths.Upward(filepath.Dir(own)) {
		for _, note := range w[dir] {
			if note.Whole {
				notes = append(notes, Note{Task: note.Task, Module: note.Module, Kind: disk.Stale})
			}
		}
	}
	return notes
}

// maxSearched bounds the search of one directory for what commands wrote. A file that it misses is taken for an
// input, which costs a run at worst.
const maxSearched = 100000

// findUnseen adds the paths that no note names: those in a directory that was renamed, and those that changed
// while a local command ran.
func (c *collector) findUnseen(dirs []string, observed writes) {
	for name, notes := range observed {
		if slices.ContainsFunc(notes, func(note Note) bool { return note.Whole }) {
			for file := range disk.Walk(name, nil) {
				ensure(c.paths, file)
			}
		}
	}
	if len(c.commands) == 0 {
		return
	}
	consider := func(file string) {
		if c.duringCommand(disk.LinkStamp(file).Changed) && !c.isTemporary(file) {
			ensure(c.paths, file)
		}
	}
	roots := slices.Clone(dirs)
	for key := range c.dirs {
		if key.use != job.UseListed {
			roots = append(roots, key.path)
			continue
		}
		names, _ := disk.Names(key.path) // The next plan reports a directory that cannot be listed.
		for _, name := range names {
			consider(filepath.Join(key.path, name))
		}
	}
	for name, p := range c.paths {
		if kind, isUsed := p.digests[job.UseLookedAt]; isUsed && (kind == disk.Missing || kind == disk.Stale) {
			roots = append(roots, name)
		}
	}
	slices.Sort(roots)
	var walked []string
	for _, root := range roots {
		if disk.Kind(root) == disk.Dir && !paths.WithinAny(root, walked) {
			walked = append(walked, root)
			left := maxSearched
			for file := range disk.Walk(root, nil) {
				consider(file)
				if left--; left == 0 {
					break
				}
			}
		}
	}
}

func (c *collector) duringCommand(time int64) bool {
	if time < c.firstCommand {
		return false
	}
	for _, command := range c.commands {
		if command.start <= time && time <= cmp.Or(command.end, c.endOf(command.task)) {
			return true
		}
	}
	return false
}

func (c *collector) endOf(task int) int64 { return cmp.Or(c.task(task).ended, math.MaxInt64) }

// left tells whether the run made, changed or removed a path, and with which digest it left it.
func (c *collector) left(name string, p *path, writes []Note) (digest string, isWritten bool) {
	kind, stamp := disk.Stat(name)
	changed := disk.LinkStamp(name).Changed
	before, wasUsed := p.digests[job.UseLookedAt]
	// A file that a command made, and that the run then used, may be gone again.
	madeByCommand := before != disk.Dir && c.duringCommand(p.first.Changed)
	byCommand := c.duringCommand(changed)
	wasSeenChanging := len(writes)+len(p.deliverers)+len(p.touches) > 0

	switch {
	case changed == 0: // Nothing is there now.
		existed := wasUsed && before != disk.Missing
		wasRemoved := existed && c.removedByCommand(name)
		return disk.Missing, len(writes) > 0 || madeByCommand || wasRemoved
	case kind == disk.Dir && disk.Link(name) == disk.No:
		// Only an empty directory counts as written. For one with files, the files are recorded instead.
		// If the run saw it both missing and there, it began missing.
		if before == disk.Stale {
			p.digests[job.UseLookedAt] = disk.Missing
		}
		madeByTask := len(writes) > 0 && writes[0].Kind != disk.Dir
		firstSeenAfterCommand := before != disk.Dir || c.duringCommand(p.first.Changed)
		return kind, disk.IsEmptyDir(name) && (madeByTask || byCommand && firstSeenAfterCommand)
	case !wasSeenChanging && !byCommand && !madeByCommand:
		return "", false
	}

	digest = disk.Content(name)
	// If the last change was not the run's, someone has edited the file since, and the next plan must see that.
	lastByRun := byCommand || changed <= c.lastWrite(p, writes)
	isWritten = len(p.deliverers) > 0 || c.contentChanged(name, p, writes, digest, stamp)
	switch {
	case isWritten && !lastByRun:
		return disk.Stale, true
	case !isWritten && lastByRun:
		p.takeTouch(name, digest, stamp)
	}
	return digest, isWritten
}

// contentChanged tells whether the run did more to a file than to change its times, its mode or its owner.
func (c *collector) contentChanged(name string, p *path, writes []Note, digest string, now disk.Stamp) bool {
	if len(writes) > 0 {
		first := writes[0]
		readBefore := first.Kind == disk.File && first.Stamp.Modified == p.firstRead.Modified
		untouched := first.Kind == disk.File && first.Stamp.Modified == now.Modified && first.Stamp.Size == now.Size
		return !untouched && (!readBefore || p.content != digest)
	}
	switch {
	case p.content == digest && !c.duringCommand(p.firstRead.Changed) && p.firstRead.Modified < c.firstCommand:
		return false
	case len(p.touches) > 0:
		before := p.touches[0].Stamp
		return c.duringCommand(before.Modified)
	}
	// A command that unpacks or moves a file keeps its old time, but changes the directory.
	return c.duringCommand(now.Modified) || c.duringCommand(p.first.Modified) ||
		disk.LinkStamp(filepath.Dir(name)).Changed >= c.firstCommand
}

// takeTouch takes up the mode that the run gave a file. A digest is stale if the touch came just after the use.
func (p *path) takeTouch(name, content string, now disk.Stamp) {
	for use, digest := range p.digests {
		switch {
		case use == job.UseExecutable:
			p.digests[use] = disk.Executable(name)
		case digest == disk.Stale && (use == job.UseRead || use == job.UseInRole) && now.Size == p.first.Size:
			p.digests[use] = content
		}
	}
}

// removedByCommand tells whether the nearest directory of a path that is gone last changed while a command ran.
func (c *collector) removedByCommand(path string) bool {
	for disk.Kind(path) == disk.Missing {
		path = filepath.Dir(path)
	}
	return c.duringCommand(disk.LinkStamp(path).Changed)
}

// lastWrite returns when the last task that wrote or touched a path ended.
func (c *collector) lastWrite(p *path, writes []Note) (end int64) {
	for _, note := range slices.Concat(writes, p.touches) {
		if c.task(note.Task).Async {
			return math.MaxInt64
		}
		end = max(end, c.endOf(note.Task))
	}
	for task := range p.deliverers {
		end = max(end, c.endOf(task))
	}
	return end
}

// settleReading decides whether the run read a file that it wrote. A task that delivers a file reads it only to
// compare. A lookup that writes one, as password does, goes on to use what it wrote.
func (p *path) settleReading(writes []Note, left string) {
	maps.DeleteFunc(p.readers, func(task int, _ bool) bool { return p.deliverers[task] })
	isRead := len(p.readers) > 0 || left != disk.Missing && slices.ContainsFunc(writes, func(note Note) bool {
		return !note.Module && note.Task != 0 && !p.deliverers[note.Task]
	})
	_, hasDigest := p.digests[job.UseRead]
	switch {
	case !isRead:
		delete(p.digests, job.UseRead)
	case !hasDigest && p.digests != nil:
		p.digests[job.UseRead] = disk.Stale
	}
}
