package launch

import (
	"net"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/transfer"
)

// RemoteStream is the stream of a controller in a container, and the provider's side of what only such a one needs.
type RemoteStream struct {
	*connection
	files *transfer.Selection
	// home is the home directory in the container, and agent the socket of an ssh agent here.
	home, agent string
}

// Serve answers a channel that the controller opened, if it is one of those in job/transfer.go.
// A failure shows at the controller's end, which reports it.
func (s *RemoteStream) Serve(channel *job.Channel) {
	switch channel.Name {
	case job.SentFilesChannel:
		_ = s.files.Send(channel.Bytes(true))
	case job.WrittenFilesChannel:
		warning, err := s.files.Keep(channel.Bytes(true))
		reply := job.WrittenReply{Warning: warning}
		if err != nil {
			reply.Error = err.Error()
		}
		_ = channel.Send(reply)
	case job.AgentChannel:
		if agent, err := net.Dial("unix", s.agent); err == nil {
			job.Join(agent, channel.Bytes(true))
		}
	}
}

// Translate returns what an event of the controller's means on Terraform's machine.
// If that includes an Error, the run must be stopped.
func (s *RemoteStream) Translate(event job.Event) []job.Event {
	if event.Kind != job.Files {
		return []job.Event{event}
	}
	uses := s.files.Sort(event.Files, s.home)
	event.Files = uses.Ours
	events := []job.Event{event}
	if uses.Warning != "" {
		events = append(events, job.Event{Kind: job.Warning, Name: job.NotKept, Message: uses.Warning})
	}
	if uses.Err != nil {
		events = append(events, job.Event{Kind: job.Error, Message: uses.Err.Error()})
	}
	return events
}
