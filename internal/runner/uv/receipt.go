package uv

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
)

// receipt says what a complete installation holds. A cleaner of caches, or a full disk, may take files from it later.
type receipt struct {
	// Python is the one that the installation was made for.
	Python string
	Sizes  map[string]int64
}

func writeReceipt(dir string) error {
	r := receipt{Python: pythonOf(dir), Sizes: map[string]int64{}}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(name) == ".pyc" {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			r.Sizes[name] = info.Size()
		}
		return err
	})
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(r) // It holds only strings and numbers.
	return os.WriteFile(filepath.Join(dir, completeFile), encoded, 0o644)
}

// installed returns the programs' directory of an installation that is still whole, or "".
func installed(home string) string {
	entries, _ := os.ReadDir(home) // Without it, nothing is installed.
	for _, entry := range entries {
		if dir := filepath.Join(home, entry.Name()); isWhole(dir) {
			return filepath.Join(dir, programsDir)
		}
	}
	return ""
}

func isWhole(dir string) bool {
	var r receipt
	encoded, _ := os.ReadFile(filepath.Join(dir, completeFile))
	if json.Unmarshal(encoded, &r) != nil || r.Python == "" || r.Python != pythonOf(dir) {
		return false
	}
	for name, size := range r.Sizes {
		if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || info.Size() != size {
			return false
		}
	}
	return true
}

// pythonOf returns the Python that an installation links to, or "" if it is gone.
func pythonOf(dir string) string {
	path, _ := filepath.EvalSymlinks(filepath.Join(dir, programsDir, "python"))
	return path
}
