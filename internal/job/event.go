package job

// Kind is what an Event reports.
type Kind string

// The kinds of event that the Python plugins send, with the fields that each sets.
const (
	// Started sets Version, and Path to the configuration file.
	Started Kind = "started"
	// Playbook starts a playbook. It sets Hosts, those that the run may touch, and Groups.
	Playbook Kind = "playbook"
	// Play sets Name, Pattern and Hosts. A serial play starts once for each batch.
	Play Kind = "play"
	// Queued says that Ansible wants a worker for a task: Host, ID, Name and Path.
	Queued Kind = "queued"
	// Task says that the worker starts, with the same fields.
	Task Kind = "task"
	// Result ends a Task. It adds Action, Status, Message, Detail and the host's Counts so far. If the task could not
	// connect, Unreached names the host that it tried, which with delegate_to is not Host.
	// MayRun marks a task that only check mode has skipped.
	Result Kind = "result"
	// Note adds a Message or a Detail to a running Task. Without a Host, it is a progress line.
	Note Kind = "note"
	// Diff adds the changes to a File, in Detail, to a Task. Texts holds the whole file before and after.
	Diff Kind = "diff"
	// Output is a value that a set_stats task of Host has set: Name, Value, Aggregate, Hidden, and Owner if it is per
	// host. It sets Step, and is sent without a Name for a task that set nothing.
	Output Kind = "output"
	// Unmatched holds a Pattern, of a play or of the limit, that matches no host or group.
	Unmatched Kind = "unmatched"
	// MayNotify holds the Handlers that a running Task notifies if it changes something.
	MayNotify Kind = "may_notify"
	// Notified holds Handlers that are pending from now on.
	Notified Kind = "notified"
	// Handled holds Handlers that are no longer pending.
	Handled Kind = "handled"
	// HandlersDropped holds Handlers from an earlier run that will not run. Message says why.
	HandlersDropped Kind = "handlers_dropped"
	// HandlersLeftOut holds Handlers from an earlier run that stay pending, because tags leave them out.
	HandlersLeftOut Kind = "handlers_left_out"
	// Recap ends a playbook: Totals, and the Hosts that reached its end.
	Recap Kind = "recap"
	// Error ends the run, for the reason in Message.
	Error Kind = "error"
)

// The kinds of event that the controller adds.
const (
	// Text is a line for the log, in Message. Stream is "stdout" or "stderr" if ansible-playbook printed it.
	Text Kind = "text"
	// Warning sets Name to its summary, and Message.
	Warning Kind = "warning"
	// Secret holds, in Texts, a password from the user's own variables.
	Secret Kind = "secret"
	// Decrypted holds the Variables that Ansible has decrypted.
	Decrypted Kind = "decrypted"
	// Registered holds, in Texts, what Ansible itself masks from ansible-core 2.22.
	Registered Kind = "registered"
	// Wait says what Host is awaited for, in Message, or without one that the wait is over.
	Wait Kind = "wait"
	// LoggedIn says that ssh has logged in to Host. It sets all of the Pins of a declared host.
	LoggedIn Kind = "logged_in"
	// KeyRefused says that a host presented a key that it should not have.
	KeyRefused Kind = "key_refused"
	// KeyChanged says that Host itself presented another key than the expected one.
	KeyChanged Kind = "key_changed"
	// Gone says that Host, which a task could not use, is known to be gone. NotGone says in Message why it is not.
	Gone    Kind = "gone"
	NotGone Kind = "not_gone"
	// Files holds uses of the controller's files.
	Files Kind = "files"
	// Tied holds the Ties in the files that the run read.
	Tied Kind = "tied"
	// OutputFile holds the content of the output file Name in Detail, or in Message why it could not be read.
	OutputFile Kind = "output_file"
	// End is the last event. It sets Ending. Without it, the attempt has failed.
	End Kind = "end"
)

// The statuses of a Result.
const (
	TaskOK          = "ok"
	TaskChanged     = "changed"
	TaskSkipped     = "skipped"
	TaskFailed      = "failed"
	TaskUnreachable = "unreachable"
	TaskIgnored     = "ignored"
	TaskRescued     = "rescued"
)

// Event is one thing that happened in an attempt. Its texts are not masked.
type Event struct {
	// Number counts the events of a stream from 1, so that a lost one shows.
	Number int
	Kind   Kind

	Host            string            `json:",omitempty"`
	ID, Name, Path  string            `json:",omitempty"`
	Action, Status  string            `json:",omitempty"`
	Unreached       string            `json:",omitempty"`
	Message, Detail string            `json:",omitempty"`
	Stream          string            `json:",omitempty"`
	Texts           []string          `json:",omitempty"`
	Counts          Counts            `json:",omitzero"`
	Totals          map[string]Counts `json:",omitempty"`
	Hosts, Groups   []string          `json:",omitempty"`
	Pattern         string            `json:",omitempty"`
	Version         string            `json:",omitempty"`

	File      string     `json:",omitempty"`
	MayRun    bool       `json:",omitempty"`
	Variables []Variable `json:",omitempty"`

	Step              Step   `json:",omitzero"`
	Owner             string `json:",omitempty"`
	Value             any    `json:",omitempty"`
	Aggregate, Hidden bool   `json:",omitempty"`

	Handlers []Notification `json:",omitempty"`
	Pins     []Pin          `json:",omitempty"`
	Files    []FileUse      `json:",omitempty"`
	Ties     []Tie          `json:",omitempty"`
	Ending   Ending         `json:",omitzero"`
}

// Variable is a string from a vault. It has no Name if it was encrypted by itself.
type Variable struct{ Name, Value string }

// Step is one turn of a set_stats task. It is the same on every host and in every run, and is part of the state format.
type Step struct {
	Play int    `json:"play"`
	Task string `json:"task"`
	// Once is run_once.
	Once bool `json:"once,omitempty"`
}

// Counts are a host's line in Ansible's recap.
type Counts struct {
	OK, Changed, Skipped, Failed, Unreachable, Rescued, Ignored int
}

// Ending is how the controller's work ended. It is zero if every program exited with status 0.
type Ending struct {
	Error string
	// InRequirements says that the error is from installing the requirements.
	InRequirements bool
	// Signaled says that a signal ended Ansible or the controller, and that the provider did not ask for it.
	Signaled bool
	// HostsFailed says that the error is only Ansible's exit status for failed or unreachable hosts.
	HostsFailed bool
}

const (
	// CutMark stands where a long text lost its middle or its end. A part of a secret may stand beside it.
	CutMark = "\uE000cut\uE000"
	// MaxOutputBytes is the most that a run's outputs may hold, as JSON.
	MaxOutputBytes = 4 << 20
)

// IsLocalhost tells whether Ansible takes a host of this name for the controller itself.
func IsLocalhost(name string) bool {
	return name == "localhost" || name == "127.0.0.1" || name == "::1"
}
