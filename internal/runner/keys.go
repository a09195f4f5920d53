package runner

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret/sshkeys"
)

// keyring holds a run's private keys, and signs for its controllers. Its zero value holds none.
type keyring struct {
	// signers holds an ssh.Signer by its public key, and opened a job.Key by Login.
	signers, opened sync.Map
}

// add takes a login's private key, and returns what a controller may know of it.
func (k *keyring) add(login Login) (job.Key, error) {
	login.User, login.Port = "", 0
	if key, ok := k.opened.Load(login); ok { // Many hosts may share an encrypted key, which is slow to open.
		return key.(job.Key), nil
	}
	key, err := k.open(login)
	if err == nil {
		k.opened.Store(login, key)
	}
	return key, err
}

func (k *keyring) open(login Login) (job.Key, error) {
	key, text := job.Key{Certificate: login.Certificate}, login.PrivateKey
	if !login.HasKey() {
		return key, nil
	}
	if text == "" {
		content, err := os.ReadFile(login.PrivateKeyFile)
		if err != nil {
			return key, fmt.Errorf("cannot read private_key_file: %w", err)
		}
		text = string(content)
		if beside, err := os.ReadFile(login.PrivateKeyFile + "-cert.pub"); err == nil && key.Certificate == "" {
			key.Certificate = string(beside)
		}
	}
	signer, err := sshkeys.ParsePrivateKey(text, login.Passphrase)
	if err != nil {
		// The user's agent may hold it, or ssh may know its kind, as it does a security key's.
		mayBeInAgent := errors.Is(err, sshkeys.ErrPassphraseMissing) || errors.Is(err, sshkeys.ErrPublicKey)
		if login.PrivateKey == "" && (mayBeInAgent || errors.Unwrap(err) != nil) {
			key.File = login.PrivateKeyFile
			return key, nil
		}
		return key, fmt.Errorf("the private key cannot be used: %w", err)
	}
	key.Public = sshkeys.PublicText(signer.PublicKey())
	k.signers.Store(key.Public, signer)
	if key.Certificate == "" {
		return key, nil
	}
	// The run's certificate is not for a host that has a key of its own.
	certificate, err := sshkeys.ParseCertificate(key.Certificate)
	if err == nil && !sshkeys.Certifies(certificate, signer) {
		key.Certificate = ""
	}
	return key, err
}

func (k *keyring) sign(request job.SignRequest) job.SignReply {
	stored, _ := k.signers.Load(request.Public)
	signer, ok := stored.(ssh.AlgorithmSigner)
	if !ok {
		return job.SignReply{Error: "the provider cannot sign with this key"}
	}
	signature, err := signer.SignWithAlgorithm(rand.Reader, request.Data, request.Algorithm)
	if err != nil {
		return job.SignReply{Error: err.Error()}
	}
	return job.SignReply{Signature: ssh.Marshal(signature)}
}
