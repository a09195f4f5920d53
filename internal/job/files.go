package job

// Use is how a run used a path on the controller.
type Use string

// The questions that a run asked about a path. Each has the answer at first use as its Digest, from package disk.
const (
	// UseLookedAt is whether the path exists, and its kind. It comes with each of the other questions.
	UseLookedAt Use = "looked at"
	// UseLink is whether it is a link, and where to.
	UseLink       Use = "link"
	UseExecutable Use = "executable"
	UseRead       Use = "read"
	// UseInRole is the content of a file of a role that was used, whether or not the run read it.
	UseInRole Use = "in role"
)

// The uses of a directory, in which a new entry then counts too. The entries that it had have uses of their own.
const (
	// UseListed is for the names in it, or those that match Pattern.
	UseListed Use = "listed"
	// UseTree is for all that is under it.
	UseTree Use = "tree"
	UseRole Use = "role"
)

// What else a controller knows of paths.
const (
	// UseWritten is a file, link or empty directory that the run made, changed or removed. Digest is what it left.
	UseWritten Use = "written"
	// UseNever is a key, a password, a log or a cache that Ansible's configuration names.
	UseNever Use = "never"
	// UseInstallation is a directory of Ansible's, or of the Python that it runs on.
	UseInstallation Use = "installation"
	// UseVariable has, in place of a path, the name of an environment variable that the env lookup read.
	UseVariable Use = "variable"
	// UseUnknown has no path. It says that the uses are not complete.
	UseUnknown Use = "unknown"
)

// FileUse is one use of a path on the controller.
type FileUse struct {
	Use Use
	// Path is absolute, and may lead through links.
	Path            string
	Digest, Pattern string `json:",omitempty"`
	// ByModule says that only modules that ran on the controller used the path.
	ByModule bool `json:",omitempty"`
	// Content says that the path was read or listed for the playbook: by Ansible's loader, an action or a plugin, or by
	// a program or a local module that was given it. What libraries and modules open for themselves is not.
	Content bool `json:",omitempty"`
	// Hosts are those that depend on the path; nil means all. They cross the stream once, as the Hosts of the event.
	Hosts []string `json:"-"`
	// NoHost says that the path is in a role whose plays had no hosts in this run.
	NoHost bool `json:",omitempty"`
}

// Missing tells whether the run looked for the path, and it was not there.
func (u FileUse) Missing() bool { return u.Use == UseLookedAt && u.Digest == "" }
