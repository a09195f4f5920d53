package job

// Purpose is the kind of a job.
type Purpose string

// The purposes.
const (
	// Apply configures hosts. It is also the purpose of an action, a data source and an ephemeral resource.
	Apply Purpose = "apply"
	// Check is the run in check mode for detect_drift and preview.
	Check Purpose = "check"
	// Teardown is on_destroy or on_host_removed.
	Teardown Purpose = "teardown"
	// CheckKeys logs in to renamed hosts, to see whether they are the same machines.
	CheckKeys Purpose = "check keys"
	// ReadOutputFiles reads output_files, after the playbook.
	ReadOutputFiles Purpose = "read output files"
	// DiscoverFiles finds the files that a playbook would read, for hosts that are adopted.
	DiscoverFiles Purpose = "discover files"
	// CheckSyntax loads a playbook, for the provider's strict.
	CheckSyntax Purpose = "check syntax"
	// Decrypt runs ansible-vault.
	Decrypt Purpose = "decrypt"
)

// Policy is how a job behaves because of its purpose.
type Policy struct {
	// RunsTasks is false for a job that contacts no host.
	RunsTasks bool
	// CheckMode forces check mode.
	CheckMode bool
	// WaitsForHosts applies ssh.wait_timeout. Without it, a host that does not answer is unreachable at once.
	WaitsForHosts bool
	// StopsOnRefusedKey ends the run for all hosts when one presents a key that it should not have.
	StopsOnRefusedKey bool
	// OnUnreachable takes the place of the argument, if it is set.
	OnUnreachable OnUnreachable
	// NeedsATask makes it an error that no host came to a task, unless allow_no_hosts is set.
	NeedsATask bool
	// IgnoresTags runs every task, wherever tags or a task to start at are set.
	IgnoresTags bool
	// Retries applies retries.
	Retries bool
	// IsSummarized gives the run a section in the summary of a GitHub job.
	IsSummarized bool
}

var policies = map[Purpose]Policy{
	Apply: {
		RunsTasks: true, WaitsForHosts: true, StopsOnRefusedKey: true, NeedsATask: true, Retries: true,
		IsSummarized: true,
	},
	Check: {RunsTasks: true, CheckMode: true, OnUnreachable: Skip, IsSummarized: true},
	Teardown: {
		RunsTasks: true, OnUnreachable: SkipIfGone, IgnoresTags: true, Retries: true, IsSummarized: true,
	},
	ReadOutputFiles: {RunsTasks: true, WaitsForHosts: true, IgnoresTags: true},
	CheckKeys:       {RunsTasks: true, WaitsForHosts: true, OnUnreachable: Skip, IgnoresTags: true},
	DiscoverFiles:   {},
	CheckSyntax:     {},
	Decrypt:         {},
}

// Policy returns the purpose's row of the table.
func (p Purpose) Policy() Policy { return policies[p] }
