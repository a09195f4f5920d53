package launch

import (
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/send"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// RemoteStream is the stream of a controller in a container, and the provider's side of what only such a one needs.
type RemoteStream struct {
	*connection
	files *send.Selection
	// home is the home directory in the container, and agent the socket of an ssh agent here.
	home, agent string

	withheld sync.Once
	// added counts the events that Translate has added, since a gap in their numbers would mean that one was lost.
	added int

	mu sync.Mutex
	// notKept names the files that the run wrote and that stay in the container.
	notKept []string
}

// Serve answers a channel that the controller opened, if it is one of those in job/transfer.go.
// A failure shows at the controller's end, which reports it.
func (s *RemoteStream) Serve(channel *job.Channel) {
	switch channel.Name {
	case job.SentFilesChannel:
		_ = s.files.Send(channel.Bytes(true))
	case job.WrittenFilesChannel:
		warning, err := s.files.Keep(channel.Bytes(true))
		s.addNotKept(warning)
		failure := ""
		if err != nil {
			failure = err.Error()
		}
		_ = channel.Send(failure)
	case job.AgentChannel:
		if agent, err := net.Dial("unix", s.agent); err == nil {
			job.Join(agent, channel.Bytes(true))
		}
	}
}

// addNotKept adds lines to notKept, and returns all of them.
func (s *RemoteStream) addNotKept(lines string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if lines != "" {
		s.notKept = append(s.notKept, lines)
	}
	return strings.Join(s.notKept, "\n")
}

// Translate returns what an event of the controller's means on Terraform's machine.
// If that includes an Error, the run must be stopped.
func (s *RemoteStream) Translate(event job.Event) []job.Event {
	events := []job.Event{event}
	switch event.Kind {
	case job.Files, job.LookedFor:
		uses := s.files.Sort(event.Files, s.home)
		s.addNotKept(uses.Warning)
		if event.Kind == job.Files {
			s.withheld.Do(func() { uses.Ours = append(uses.Ours, s.files.Withheld()...) })
			events[0].Files = uses.Ours
		}
		if uses.Err != nil {
			events = append(events, job.Event{Kind: job.Error, Message: uses.Err.Error()})
		}
	case job.End:
		if lines := s.addNotKept(""); lines != "" {
			events = slices.Insert(events, 0, job.Event{
				Kind: job.Warning, Name: "Some files that the run wrote were not brought back from the controller",
				Message: lines,
			})
		}
	}
	for i := range events {
		events[i].Number = event.Number + s.added + i
	}
	s.added += len(events) - 1
	return events
}
