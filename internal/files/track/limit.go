package track

import (
	"fmt"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
)

// MaxFiles is the most files that one run may depend on.
const MaxFiles = 100000

// ErrTooManyFiles means that a run's files pass MaxFiles, even without those that ignore_files matches.
var ErrTooManyFiles = fmt.Errorf("the playbook depends on more than %d files, which is the limit; ship large trees "+
	"as an archive, narrow watch, or leave them out with ignore_files", MaxFiles)

// CheckLimit refuses, without reading any, more named and watched files than a record may hold.
func CheckLimit(layout Layout) error {
	if (record{Unrecorded: layout.Ignore}).scanner(layout).findsTooMany() {
		return ErrTooManyFiles
	}
	return nil
}

// fitLimit leaves the ignored files out of a record if the named and watched ones are too many with them.
// Otherwise they are recorded, so that an ignored edit is still known when it stops being ignored.
func (r *record) fitLimit(layout Layout) error {
	if !r.scanner(layout).findsTooMany() {
		return nil
	}
	r.Unrecorded = sortedSet(r.Unrecorded, layout.Ignore)
	return CheckLimit(layout)
}

func (s scanner) findsTooMany() bool {
	found := map[string]bool{}
	for _, file := range s.namedFiles {
		if found[file] = true; len(found) > MaxFiles {
			return true
		}
	}
	for _, pattern := range s.Watch {
		for file := range s.watchedFiles(pattern) {
			if found[file] = true; len(found) > MaxFiles {
				return true
			}
		}
	}
	return false
}

// usesTooMany is findsTooMany for the files that a run used.
func (r record) usesTooMany() bool {
	count := 0
	for _, entry := range r.Paths {
		if entry.Kind != disk.Missing && !entry.Written {
			count++
		}
	}
	return count > MaxFiles
}
