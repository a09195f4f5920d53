package event

import (
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Progress is a progress line, which the log has too.
type Progress struct{ Line string }

// LogLine is for the log alone. Stream is "stdout" or "stderr" if ansible-playbook printed it.
type LogLine struct{ Line, Stream string }

// Warning is something that went wrong without failing the run.
type Warning struct{ Summary, Detail string }

// FilesUsed holds uses of the controller's files, on which these hosts depend. Nil Hosts means all.
type FilesUsed struct {
	Hosts []string
	Uses  []job.FileUse
}

// TiesFound holds what ties hosts together in those files.
type TiesFound struct{ Ties []job.Tie }

// End is the last event, without which the attempt has failed. It is zero if every program exited with status 0.
type End struct {
	Error string
	// InRequirements says that the error is from installing the requirements.
	InRequirements bool
	// Signaled says that a signal ended Ansible or the controller, and that the provider did not ask for it.
	Signaled bool
	// HostsFailed says that the error is only Ansible's exit status for failed or unreachable hosts.
	HostsFailed bool
}

func (Progress) isEvent()  {}
func (LogLine) isEvent()   {}
func (Warning) isEvent()   {}
func (FilesUsed) isEvent() {}
func (TiesFound) isEvent() {}
func (End) isEvent()       {}
