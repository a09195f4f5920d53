package job

// Use is how a run used a path on the controller.
type Use string

// The uses of a path.
const (
	UseRead    Use = "read"
	UseWritten Use = "written"
	// UseMissing is a file that Ansible looked for and did not find.
	UseMissing Use = "missing"
	// UseListed is a directory whose entries' names were read.
	UseListed Use = "listed"
	// UseGlob is a pattern whose matches' names were read.
	UseGlob Use = "glob"
	// UseTree is a directory that counts with all that is in it.
	UseTree Use = "tree"
	UseRole Use = "role"
)

// FileUse is one use of a path on the controller.
type FileUse struct {
	Use  Use    `json:"kind"`
	Path string `json:"path"`
	// Modified is a read file's modification time when it was read, in nanoseconds.
	Modified int64 `json:"modified"`
}
