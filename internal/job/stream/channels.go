package stream

// The channels of every job.
const (
	// RunChannel is opened by the provider. It sends a job.Job, and then at most one Stop. The controller sends events.
	RunChannel = "run"
	// SignChannel is opened by the controller, for one job.SignRequest and its job.SignReply.
	SignChannel = "sign"
)

// The channels that the controller of a slice opens. Each takes an empty request, and the reply is a bool.
const (
	// PlayChannel is answered when all slices have sent event.PlayReached, with whether to run the play.
	PlayChannel = "play"
	// HaltChannel is answered if a slice meets something that stops the whole run.
	HaltChannel = "halt"
)

// The channels that a controller opens when it does not share Terraform's files.
const (
	// SentFilesChannel carries the job's files to the controller, before Ansible starts.
	SentFilesChannel = "sent files"
	// WrittenFilesChannel carries back what the run changed, and then the other way why that could not be kept,
	// or "".
	WrittenFilesChannel = "written files"
	// FileCheckChannel carries one job.FileCheck, and its reply.
	FileCheckChannel = "file check"
	// AgentChannel is one connection to the user's ssh agent.
	AgentChannel = "agent"
)
