package sshaccess

import (
	"bytes"
	"crypto/rand"
	"errors"
	"net"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// keyAgent serves one key from memory, in front of the user's own agent.
// ssh forwards the agent that it logs in with, so the user's keys must stay within its reach.
type keyAgent struct {
	// ExtendedAgent is the user's agent, or an empty one.
	agent.ExtendedAgent
	key ssh.Signer
}

func serveAgent(conn net.Conn, key ssh.Signer, userSocket string) {
	served := keyAgent{agent.NewKeyring().(agent.ExtendedAgent), key}
	if upstream, err := net.Dial("unix", userSocket); err == nil {
		defer upstream.Close()
		served.ExtendedAgent = agent.NewClient(upstream)
	}
	_ = agent.ServeAgent(served, conn) // It ends when ssh hangs up.
}

func (a keyAgent) List() ([]*agent.Key, error) {
	public := a.key.PublicKey()
	others, _ := a.ExtendedAgent.List() // A broken agent of the user's must not hide our key.
	return append([]*agent.Key{{Format: public.Type(), Blob: public.Marshal(), Comment: "terraform"}}, others...), nil
}

func (a keyAgent) Sign(key ssh.PublicKey, data []byte) (*ssh.Signature, error) {
	return a.SignWithFlags(key, data, 0)
}

func (a keyAgent) SignWithFlags(key ssh.PublicKey, data []byte, flags agent.SignatureFlags) (*ssh.Signature, error) {
	if !bytes.Equal(key.Marshal(), a.key.PublicKey().Marshal()) {
		return a.ExtendedAgent.SignWithFlags(key, data, flags)
	}
	algorithm := map[agent.SignatureFlags]string{
		agent.SignatureFlagRsaSha256: ssh.KeyAlgoRSASHA256, agent.SignatureFlagRsaSha512: ssh.KeyAlgoRSASHA512,
	}[flags]
	signer, ok := a.key.(ssh.AlgorithmSigner)
	if !ok {
		return nil, errors.New("the key cannot sign with the requested algorithm")
	}
	return signer.SignWithAlgorithm(rand.Reader, data, algorithm)
}
