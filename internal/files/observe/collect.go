package observe

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/ties"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// collector gathers what the notes say of each path, task and local command.
type collector struct {
	paths map[string]*path
	dirs  map[dir]*users
	// trees holds the files that were in each role or tree at its first use.
	trees    map[dir][]string
	tasks    map[int]*task
	plays    map[string]*play
	commands map[string]*command
	// firstCommand is when the first of them started, once all notes are in.
	firstCommand int64
	// temporary holds what Python's tempfile made, and marked the uses that need nothing but a path.
	temporary map[string]bool
	marked    map[markedUse]bool
	// untracked holds the roles and YAML files whose changes are followed in another way, such as installed ones.
	untracked map[string]*users
	// ties is set by uses.
	ties []ties.Found
}

type markedUse struct {
	use  job.Use
	path string
}

// path is what is known of one path.
type path struct {
	// digests holds the answer to each question at first use, and stamps the last that it was checked at.
	digests map[job.Use]string
	stamps  map[job.Use]disk.Stamp
	// first is the stamp at first use. content is the first digest of the file's content, and firstRead its stamp then.
	first, firstRead disk.Stamp
	content          string
	users            users
	// readers are the tasks that read it, and deliverers those that copied, rendered or fetched it. 0 is Ansible's
	// main process.
	readers, deliverers map[int]bool
	writes, touches     []Note
}

// dir is a directory in which new entries count.
type dir struct {
	use           job.Use
	path, pattern string
}

type task struct {
	Note
	startedModule bool
	// ended is zero until the task has a result.
	ended int64
	// moduleCommand is the last command that was to start a module.
	moduleCommand string
	// arguments are the paths that the task gives its local module to read.
	arguments []string
}

type play struct {
	hosts    map[string]bool
	allHosts bool
}

// command is the time in which a program ran whose writes cannot be seen.
type command struct {
	task       int
	start, end int64
}

func newCollector() *collector {
	return &collector{
		paths: map[string]*path{}, dirs: map[dir]*users{}, trees: map[dir][]string{}, tasks: map[int]*task{},
		plays: map[string]*play{}, commands: map[string]*command{}, temporary: map[string]bool{},
		marked: map[markedUse]bool{}, untracked: map[string]*users{},
	}
}

// ensure returns the value of a key, which it first makes if need be.
func ensure[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}

func add[K comparable](set *map[K]bool, key K) {
	if *set == nil {
		*set = map[K]bool{}
	}
	(*set)[key] = true
}

func (c *collector) task(number int) *task { return ensure(c.tasks, number) }

func (c *collector) take(note Note) {
	if note.Module && (note.Use == "read" || note.Use == "listed") {
		note.Content = note.Content || paths.WithinAny(note.Path, c.task(note.Task).arguments)
	}
	switch note.Use {
	case "looked_at":
		c.lookedAt(note)
	case "link":
		c.lookedAt(note).answer(job.UseLink, disk.Target(note.Path, note.Target))
	case "executable":
		c.lookedAt(note).digest(job.UseExecutable, note, disk.Executable)
	case "read":
		c.read(note)
	case "listed":
		c.listed(note)
	case "tree":
		c.tree(job.UseTree, note, disk.Walk(note.Path, nil))
	case "role":
		c.tree(job.UseRole, note, disk.RoleFiles(note.Path))
	case "written":
		p := ensure(c.paths, note.Path)
		p.writes = append(p.writes, note)
	case "touched":
		p := ensure(c.paths, note.Path)
		p.touches = append(p.touches, note)
	case "delivered":
		add(&ensure(c.paths, note.Path).deliverers, note.Task)
	case "untracked":
		ensure(c.untracked, note.Path).add(note)
	case "temporary":
		c.temporary[note.Path] = true
	case "never", "installation", "variable":
		c.marked[markedUse{job.Use(note.Use), note.Path}] = true
	case "argument":
		c.task(note.Task).arguments = append(c.task(note.Task).arguments, note.Path, paths.Resolve(note.Path))
	default:
		c.takeEvent(note)
	}
}

func (c *collector) takeEvent(note Note) {
	t := c.task(note.Task)
	switch note.Use {
	case "play":
		p := ensure(c.plays, note.Play)
		p.allHosts = p.allHosts || note.AllHosts
		for _, host := range note.Hosts {
			add(&p.hosts, host)
		}
	case "task":
		t.Note = note
	case "task_ended":
		t.ended = note.Time
	case "command":
		c.commands[note.Command] = &command{task: note.Task, start: note.Time}
		if note.StartsModule {
			t.moduleCommand = note.Command
		}
	case "command_ended":
		if running := c.commands[note.Command]; running != nil {
			running.end = note.Time
		}
	case "started":
		// The module is observed, so the command that started it hides nothing.
		t.startedModule = true
		delete(c.commands, t.moduleCommand)
	}
}

func (c *collector) hasUnobservedTask() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.tasks)), func(t *task) bool {
		return t.ended != 0 && t.Use == ""
	})
}

func (c *collector) lookedAt(note Note) *path {
	p := ensure(c.paths, note.Path)
	if p.digests == nil {
		p.digests = map[job.Use]string{}
		p.stamps = map[job.Use]disk.Stamp{}
		p.first = note.Stamp
	}
	p.answer(job.UseLookedAt, note.Kind)
	p.users.add(note)
	return p
}

func (c *collector) read(note Note) {
	p := c.lookedAt(note)
	p.digest(job.UseRead, note, disk.Content)
	add(&p.readers, note.Task)
	if note.Module { // It may copy or archive the file with its mode, in ways that cannot be seen.
		p.digest(job.UseExecutable, note, disk.Executable)
	}
}

// answer keeps the answer to a question. If the run got two, some hosts have one and some the other.
func (p *path) answer(use job.Use, digest string) {
	if earlier, asked := p.digests[use]; asked && earlier != digest {
		digest = disk.Stale
	}
	p.digests[use] = digest
}

// digest answers a question about a file, which must still be as it was when the note was written.
func (p *path) digest(use job.Use, note Note, of func(string) string) {
	if checked, ok := p.stamps[use]; note.Kind != disk.File || ok && checked == note.Stamp {
		return
	}
	p.stamps[use] = note.Stamp
	digest := of(note.Path)
	if _, stamp := disk.Stat(note.Path); stamp != note.Stamp {
		digest = disk.Stale
	}
	if p.content == "" && use != job.UseExecutable {
		p.content, p.firstRead = digest, note.Stamp
	}
	p.answer(use, digest)
}

func (c *collector) listed(note Note) {
	c.lookedAt(note)
	ensure(c.dirs, dir{job.UseListed, note.Path, note.Pattern}).add(note)
	for _, name := range note.Names {
		if !paths.MatchesInPython(note.Pattern, name) {
			continue
		}
		entry := about(filepath.Join(note.Path, name), note)
		entry.Content = false // Only its name was used.
		if entry.Kind == disk.Missing && disk.Link(entry.Path) == disk.No {
			entry.Kind = disk.Stale
		}
		c.lookedAt(entry)
	}
}

// about returns a note of a path as it is now, for the same user as another note.
func about(path string, other Note) Note {
	note := Note{Task: other.Task, Play: other.Play, Module: other.Module, Content: other.Content, Path: path}
	note.Kind, note.Stamp = disk.Stat(path)
	return note
}

// tree digests all the files of a role or a tree, once. Their users are those of the whole, and are added at the end.
func (c *collector) tree(use job.Use, note Note, files iter.Seq[string]) {
	key := dir{use: use, path: note.Path}
	note.Content = true
	ensure(c.dirs, key).add(note)
	if _, walked := c.trees[key]; walked {
		return
	}
	c.trees[key] = slices.Collect(files)
	for _, file := range c.trees[key] {
		entry := about(file, note)
		if use == job.UseRole {
			c.lookedAt(entry).digest(job.UseInRole, entry, disk.Content)
			continue
		}
		c.read(entry)
		c.paths[file].answer(job.UseLink, disk.Link(file))
	}
}

// uses sums the notes up.
func (c *collector) uses(dirs []string) []job.FileUse {
	maps.DeleteFunc(c.paths, func(path string, _ *path) bool { return c.isTemporary(path) })
	written := c.written(dirs)
	hosts := c.attribute(dirs, written)
	c.ties = hosts.findTies(written)
	var uses []job.FileUse
	for marked := range c.marked {
		uses = append(uses, job.FileUse{Use: marked.use, Path: marked.path})
	}
	for name, p := range c.paths {
		use := hosts.of(name, &p.users)
		use.ByModule, use.Content = !p.users.ansible, p.users.content
		for question, digest := range p.digests {
			use.Use, use.Digest = question, digest
			uses = append(uses, use)
		}
	}
	for key, users := range c.dirs {
		if !c.isTemporary(key.path) {
			use := hosts.of(key.path, users)
			use.Use, use.Pattern = key.use, key.pattern
			use.ByModule, use.Content = !users.ansible, users.content
			uses = append(uses, use)
		}
	}
	for name := range c.temporary {
		if disk.Kind(name) != disk.Missing {
			uses = append(uses, job.FileUse{Use: job.UseNever, Path: name})
		}
	}
	for name, digest := range written {
		uses = append(uses, job.FileUse{Use: job.UseWritten, Path: name, Digest: digest})
	}
	return uses
}

func (c *collector) isTemporary(path string) bool {
	for ; len(c.temporary) > 0 && len(path) > 1; path = filepath.Dir(path) {
		if c.temporary[path] {
			return true
		}
	}
	return false
}
