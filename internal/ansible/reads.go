package ansible

import (
	"encoding/json"
	"os"
)

// Use is how a run used a path on the controller.
type Use string

// The uses of a path.
const (
	UseRead    Use = "read"
	UseWritten Use = "written"
	// UseMissing is a file that Ansible looked for and did not find.
	UseMissing Use = "missing"
	// UseListed is a folder whose entries' names were read.
	UseListed Use = "listed"
	// UseGlob is a pattern whose matches' names were read.
	UseGlob Use = "glob"
	// UseTree is a folder that counts with all that is in it.
	UseTree Use = "tree"
	UseRole Use = "role"
)

// Access is one use of a path on the controller.
type Access struct {
	Use  Use    `json:"kind"`
	Path string `json:"path"`
	// Modified is a read file's modification time when it was read, in nanoseconds.
	Modified int64 `json:"modified"`
}

// Accesses returns the paths that the session's playbooks used, however they ended.
func (s Session) Accesses() []Access {
	file, err := os.Open(s.Workspace.Path(readsFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	var accesses []Access
	seen := map[Access]bool{}
	for decoder := json.NewDecoder(file); ; {
		var access Access
		if decoder.Decode(&access) != nil {
			return accesses
		}
		if !seen[access] { // Each worker notes its own.
			seen[access] = true
			accesses = append(accesses, access)
		}
	}
}
