package fingerprint

import (
	"cmp"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
)

// inWorkingDir returns the record as it would be if the run had had the layout's working directory.
//
// What the configuration's search paths lead to moves with the working directory. So does all that is in a working
// directory apart from the playbook's. Any other path may be looked for in both, so it counts in both if it is there.
func (f Files) inWorkingDir(layout Layout) Files {
	p := layout.project()
	old := p.path(cmp.Or(f.WorkingDir, "."))
	if old == layout.WorkingDir {
		return f
	}
	moving := each(f.Configured, p.path)
	if !filestate.Within(layout.PlaybookDir, old) {
		moving = append(moving, old)
	}
	moved := func(key string) string {
		if path := p.path(key); filestate.Within(path, p.dir) {
			return p.key(absolute(layout.WorkingDir, p.from(old, path)))
		}
		return key
	}
	places := func(key string) []string {
		path := p.path(key)
		switch moves := filestate.WithinAny(path, moving); {
		case moves && old != layout.PlaybookDir:
			return []string{moved(key)}
		case moves, filestate.Within(path, old) && filestate.Kind(p.path(moved(key))) != filestate.Missing:
			return []string{key, moved(key)}
		}
		return []string{key}
	}

	next := f
	next.WorkingDir, next.Configured = p.key(layout.WorkingDir), each(f.Configured, moved)
	next.Never = append(each(f.Never, moved), f.Never...)
	next.Paths, next.Dirs, next.Sealed = map[string]Entry{}, nil, map[string]Sealed{}
	for key, entry := range f.Paths {
		for _, place := range places(key) {
			if other, taken := next.Paths[place]; taken && (other.Kind != entry.Kind || other.Content != entry.Content) {
				next.Paths[place] = Entry{Kind: filestate.Stale}
			} else {
				next.Paths[place] = entry
			}
		}
	}
	for _, dir := range f.Dirs {
		for _, place := range places(dir.Path) {
			dir.Path = place
			next.Dirs = append(next.Dirs, dir)
		}
	}
	for key, sealed := range f.Sealed {
		for _, place := range places(key) {
			next.Sealed[place] = sealed
		}
	}
	return next
}
