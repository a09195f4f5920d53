package ansible

// FilesManifest is the part of the Manifest that says how the use of files is reported.
type FilesManifest struct {
	// NotesFile takes the observer's notes.
	NotesFile string `json:"notes_file"`
	// DiscoverFiles guesses the files that tasks would read.
	DiscoverFiles bool `json:"discover_files"`
}
