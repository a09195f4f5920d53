package sshaccess

import (
	"bytes"
	"errors"
	"net"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret/sshkeys"
)

// keyAgent serves one key of the provider's, in front of the user's own agent.
// ssh forwards the agent that it logs in with, so the user's keys must stay within its reach.
type keyAgent struct {
	// ExtendedAgent is the user's agent, or an empty one.
	agent.ExtendedAgent
	key  ssh.PublicKey
	sign func(job.SignRequest) (job.SignReply, error)
}

func (a *Access) serveAgent(conn net.Conn, key ssh.PublicKey) {
	served := keyAgent{agent.NewKeyring().(agent.ExtendedAgent), key, a.Sign}
	if upstream, err := net.Dial("unix", a.currentAgentSocket()); err == nil {
		defer upstream.Close()
		served.ExtendedAgent = agent.NewClient(upstream)
	}
	_ = agent.ServeAgent(served, conn) // It ends when ssh hangs up.
}

func (a keyAgent) List() ([]*agent.Key, error) {
	public := a.key
	others, _ := a.ExtendedAgent.List() // A broken agent of the user's must not hide our key.
	return append([]*agent.Key{{Format: public.Type(), Blob: public.Marshal(), Comment: "terraform"}}, others...), nil
}

func (a keyAgent) Sign(key ssh.PublicKey, data []byte) (*ssh.Signature, error) {
	return a.SignWithFlags(key, data, 0)
}

func (a keyAgent) SignWithFlags(key ssh.PublicKey, data []byte, flags agent.SignatureFlags) (*ssh.Signature, error) {
	if !bytes.Equal(key.Marshal(), a.key.Marshal()) {
		return a.ExtendedAgent.SignWithFlags(key, data, flags)
	}
	algorithm := map[agent.SignatureFlags]string{
		agent.SignatureFlagRsaSha256: ssh.KeyAlgoRSASHA256, agent.SignatureFlagRsaSha512: ssh.KeyAlgoRSASHA512,
	}[flags]
	reply, err := a.sign(job.SignRequest{Public: sshkeys.PublicText(key), Algorithm: algorithm, Data: data})
	if err != nil {
		return nil, err
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	signature := new(ssh.Signature)
	return signature, ssh.Unmarshal(reply.Signature, signature)
}
