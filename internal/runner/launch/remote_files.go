package launch

import (
	"net"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/send"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
)

// sentFiles is the Files of a controller in a container.
type sentFiles struct {
	*send.Selection
	// agent is the socket of an ssh agent here.
	agent    string
	withheld sync.Once
}

// Serve ignores its failures: each shows at the controller's end, which reports it.
func (s *sentFiles) Serve(channel *stream.Channel) {
	reply := func(err error) {
		failure := ""
		if err != nil {
			failure = err.Error()
		}
		_ = channel.Send(failure)
	}
	switch channel.Name {
	case stream.SentFilesChannel:
		_ = s.Send(channel.Bytes(true))
	case stream.WrittenFilesChannel:
		reply(s.Keep(channel.Bytes(true)))
	case stream.FileCheckChannel:
		var check job.FileCheck
		if channel.Receive(&check) == nil {
			reply(s.Check(check))
		}
	case stream.AgentChannel:
		if agent, err := net.Dial("unix", s.agent); err == nil {
			stream.Join(agent, channel.Bytes(true))
		}
	}
}

func (s *sentFiles) Ours(uses []job.FileUse) []job.FileUse {
	uses = s.Selection.Ours(uses)
	s.withheld.Do(func() { uses = append(uses, s.Withheld()...) })
	return uses
}
