package fingerprint

// Change is a file that differs from what the last run used. Its JSON is kept in private state from a refresh to the apply.
type Change struct {
	// Path is as the user would write it.
	Path string `json:"path"`
	// Why is empty, or says why the file counts as changed.
	Why string `json:"why,omitempty"`
	// Hosts are those that depend on the file. Nil means all.
	Hosts []string `json:"hosts,omitempty"`
	// Digest stands for what the file is now.
	Digest string `json:"digest,omitempty"`
}

// Ignores tells whether ignore_files matches a path.
func (l Layout) Ignores(path string) bool { return scanner{Layout: l}.ignored(path) }
