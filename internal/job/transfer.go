package job

// FileCheck asks, before a run in a container goes on, whether a local run would do the same with a path.
// The reply is "", or why the run must stop.
type FileCheck struct {
	Use           CheckedUse
	Path, Pattern string
	// Content says that Ansible asks for the playbook, and not a library for itself. Plugin says that it is a lookup, a
	// test or an action, or an argument of a local module. Module says that a local module asks for itself.
	Content, Plugin, Module bool
}

// CheckedUse is what a FileCheck is about.
type CheckedUse string

// The checks.
const (
	// CheckSought is for a path that is missing, or that may be the image's.
	CheckSought CheckedUse = "sought"
	CheckListed CheckedUse = "listed"
	CheckWrite  CheckedUse = "written"
	// CheckKey is for a private key that a variable names, and that is missing.
	CheckKey CheckedUse = "key"
	// CheckCommand has no path, and never reaches the provider: a local command has ended, and may have written
	// anywhere.
	CheckCommand CheckedUse = "command"
)

// LoadedName is the argv[0] of a controller's program that a dynamic loader starts. The real one follows it.
const LoadedName = "loaded"

// Transfer is the part of a job for a controller in a container. It is zero for one on Terraform's machine.
type Transfer struct {
	// Mounts are the directories, empty at first, that take the job's files.
	Mounts []string
	// Whole are the directories that were sent with all that is in them, but for the paths in LeftOut.
	Whole, LeftOut []string
	// Home is the home directory on Terraform's machine, if there is one. HomeConfig is its .ansible.cfg, if that
	// applies.
	Home, HomeConfig string
	// Project is as in package paths.
	Project string
	// Program starts the controller's own program again.
	Program string
	// Agent says that the provider answers AgentChannel.
	Agent bool
}
