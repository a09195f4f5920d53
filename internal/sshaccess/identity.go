package sshaccess

import (
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/crypto/ssh"
)

// identity returns the options that make ssh offer the login's key and no other:
// a server hangs up on an agent that offers many.
func (a *Access) identity(login Login) ([]string, error) {
	login.User, login.Port = "", 0
	return once(a, &a.identities, login, func() ([]string, error) {
		if !login.HasKey() {
			return a.certificate(login.Certificate, nil)
		}
		text := login.PrivateKey
		if text == "" {
			content, err := os.ReadFile(login.PrivateKeyFile)
			if err != nil {
				return nil, fmt.Errorf("cannot read private_key_file: %w", err)
			}
			text = string(content)
			if beside, err := os.ReadFile(login.PrivateKeyFile + "-cert.pub"); err == nil && login.Certificate == "" {
				login.Certificate = string(beside)
			}
		}
		key, err := ParsePrivateKey(text, login.Passphrase)
		switch {
		case err == nil:
			return a.served(key, login.Certificate)
		case login.PrivateKey == "" && (errors.Is(err, ErrPassphraseMissing) || errors.Unwrap(err) != nil):
			// The user's agent may hold it, or ssh may know its kind, as it does a security key's.
			return a.linked(login)
		}
		return nil, fmt.Errorf("the private key cannot be used: %w", err)
	})
}

func (a *Access) served(key ssh.Signer, certificate string) ([]string, error) {
	socket, public := a.newPath("a"), a.newPath("key")+".pub"
	err := errors.Join(
		os.WriteFile(public, ssh.MarshalAuthorizedKey(key.PublicKey()), 0o600),
		a.listen(socket, func(conn net.Conn) { serveAgent(conn, key, a.Env["SSH_AUTH_SOCK"]) }),
	)
	certified, certificateErr := a.certificate(certificate, key)
	return append(options("IdentityAgent="+socket, "IdentityFile="+public, "IdentitiesOnly=yes"), certified...), errors.Join(err, certificateErr)
}

// linked gives ssh the key file under a plain name, since it expands % and ${} in a path.
func (a *Access) linked(login Login) ([]string, error) {
	link := a.newPath("key")
	err := errors.Join(os.Symlink(login.PrivateKeyFile, link), os.Symlink(login.PrivateKeyFile+".pub", link+".pub"))
	certified, certificateErr := a.certificate(login.Certificate, nil)
	return append(options("IdentityFile="+link, "IdentitiesOnly=yes"), certified...), errors.Join(err, certificateErr)
}

// certificate leaves out one that is for another key, as the run's is for a host with a key of its own.
func (a *Access) certificate(text string, key ssh.Signer) ([]string, error) {
	if text == "" {
		return nil, nil
	}
	certificate, err := ParseCertificate(text)
	if err != nil || key != nil && !Certifies(certificate, key) {
		return nil, err
	}
	path := a.newPath("certificate")
	return options("CertificateFile=" + path), os.WriteFile(path, ssh.MarshalAuthorizedKey(certificate), 0o600)
}
