package job

// OnUnreachable is what a host that cannot be reached does to a run: the argument on_unreachable, unless the run's
// purpose says otherwise. runner/verdict.go judges the run by it, and internals/unreachable.py keeps the others going.
type OnUnreachable string

const (
	// Fail is Ansible's own behaviour.
	Fail OnUnreachable = ""
	// Continue lets the other hosts go on, unless the play has any_errors_fatal.
	Continue OnUnreachable = "continue"
	// Skip lets them go on whatever the play says, and also passes over a task whose delegate cannot be reached.
	Skip OnUnreachable = "skip"
	// SkipIfGone is Skip, on evidence that the host is gone. A delegate must be one of the hosts that the run is for.
	SkipIfGone OnUnreachable = "skip_if_gone"
)
