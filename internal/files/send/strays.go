package send

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Strays finds, in a container, what a command has written around the directories that were sent. Nothing sees a
// command's writes as they are made. The search is quick, since the container has little else there.
type Strays struct {
	roots, skipped []string
	known          map[string]fs.FileInfo
}

// WatchStrays notes what is there now. It passes over the skipped directories.
func WatchStrays(t job.Transfer, skipped ...string) *Strays {
	s := &Strays{skipped: slices.Concat(t.Whole, skipped)}
	isShared := func(dir string) bool {
		return slices.Contains(paths.SharedDirs, dir) || dir == "/tmp" || dir == "/var/tmp"
	}
	for _, dir := range append(slices.Clip(t.Mounts), t.Home) {
		if dir == "" || isShared(dir) {
			continue
		}
		for !isShared(filepath.Dir(dir)) {
			dir = filepath.Dir(dir)
		}
		s.roots = append(s.roots, dir)
	}
	s.roots = paths.Outermost(s.roots)
	s.Changed()
	return s
}

// Changed returns the files and links that were made or changed since the last call.
func (s *Strays) Changed() (changed []string) {
	now := map[string]fs.FileInfo{}
	for _, root := range s.roots {
		// What cannot be read is the image's.
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			if entry.IsDir() && slices.Contains(s.skipped, path) {
				return fs.SkipDir
			}
			if info, err := entry.Info(); err == nil && !info.IsDir() {
				now[path] = info
				if !unchanged(s.known[path], info) {
					changed = append(changed, path)
				}
			}
			return nil
		})
	}
	s.known = now
	return changed
}
