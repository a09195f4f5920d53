package ansible

// FilesManifest is the part of the Manifest that says how the use of files is reported.
type FilesManifest struct {
	ReadsFile string `json:"reads_file"`
	// DiscoverFiles guesses the files that tasks would read.
	DiscoverFiles bool `json:"discover_files"`
}
