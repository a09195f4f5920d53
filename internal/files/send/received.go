package send

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Received is the files that a controller got, as they were before the run.
type Received struct {
	mounts []string
	before map[string]fs.FileInfo
}

// Receive puts the files that Send wrote in their places, and makes the directories that must be there even if empty.
func Receive(r io.Reader, mounts []string, dirs ...string) (*Received, error) {
	err := readEntries(r, func(e entry, content io.Reader) error {
		root, err := openRoot(filepath.Dir(e.Path))
		if err != nil {
			return err
		}
		defer root.Close()
		return e.create(place{root, e.Path}, content)
	})
	for _, dir := range dirs {
		err = errors.Join(err, os.MkdirAll(dir, 0o755))
	}
	if err != nil {
		return nil, err
	}
	before, err := list(mounts)
	return &Received{mounts, before}, err
}

func list(dirs []string) (map[string]fs.FileInfo, error) {
	files := map[string]fs.FileInfo{}
	for _, dir := range dirs {
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			if err == nil && info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) == 0 {
				files[path] = info
			}
			if errors.Is(err, fs.ErrNotExist) { // A process that a task left may still be at work.
				return nil
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// SendChanges writes what the run removed, made or changed, for Selection.Keep.
func (r *Received) SendChanges(w io.Writer) error {
	return writeEntries(w, func(out writer) error {
		now, err := list(r.mounts)
		if err != nil {
			return err
		}
		// A directory's files are removed before it is.
		for _, path := range slices.Backward(slices.Sorted(maps.Keys(r.before))) {
			if now[path] == nil || now[path].IsDir() != r.before[path].IsDir() {
				err = errors.Join(err, out.encoder.Encode(entry{Path: path, Removed: true}))
			}
		}
		for _, path := range slices.Sorted(maps.Keys(now)) {
			if err == nil && !unchanged(r.before[path], now[path]) {
				err = out.add(path, now[path], "")
			}
		}
		return err
	})
}
