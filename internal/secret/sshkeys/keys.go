// Package sshkeys reads SSH keys, certificates and known_hosts text, as users save or paste them.
package sshkeys

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
)

// ErrPassphraseMissing says that a private key is encrypted and that no passphrase came with it.
var ErrPassphraseMissing = errors.New("the key is encrypted; set passphrase too")

// ErrPublicKey says that a key is the public half of a pair.
var ErrPublicKey = errors.New("this is a public key; give the private key, " +
	"whose first line is -----BEGIN ... PRIVATE KEY-----")

// ParsePrivateKey reads a key in OpenSSH's format or in PEM. Its errors never quote the text.
func ParsePrivateKey(text, passphrase string) (ssh.Signer, error) {
	text = Tidy(text)
	signer, err := ssh.ParsePrivateKey([]byte(text))
	if missing := new(ssh.PassphraseMissingError); errors.As(err, &missing) {
		if passphrase == "" {
			return nil, ErrPassphraseMissing
		}
		// A passphrase is typed on one line, so a line break at its end came from the file that held it.
		signer, err = ssh.ParsePrivateKeyWithPassphrase([]byte(text), []byte(strings.TrimRight(passphrase, "\r\n")))
	}
	_, _, _, _, publicErr := ssh.ParseAuthorizedKey([]byte(text))
	switch {
	case err == nil:
		return signer, nil
	case errors.Is(err, x509.IncorrectPasswordError):
		return nil, errors.New("the passphrase does not open the key")
	case text == "\n":
		return nil, errors.New("the key is empty")
	case publicErr == nil || strings.Contains(text, "PUBLIC KEY"):
		return nil, ErrPublicKey
	case strings.HasPrefix(text, "PuTTY-User-Key-File"):
		return nil, errors.New("this is a PuTTY key; convert it with `puttygen KEY -O private-openssh`")
	case strings.Contains(text, "BEGIN ENCRYPTED PRIVATE KEY"):
		return nil, errors.New(
			"this is an encrypted PKCS #8 key; convert it to OpenSSH's format with `ssh-keygen -p -f KEY`")
	case strings.Contains(text, "-----BEGIN") && strings.Count(text, "\n") == 1:
		return nil, errors.New("the key has lost its line breaks; give it on several lines, as it is in its file")
	case strings.Count(text, "\n") == 1:
		return nil, errors.New("this looks like a path, not a key; " +
			"pass the file's content with file(), or use private_key_file")
	}
	return nil, fmt.Errorf("the key is damaged, cut short or of an unsupported kind (%w)", err)
}

// ParseCertificate reads a user certificate, as `ssh-keygen -s` writes it.
func ParseCertificate(text string) (*ssh.Certificate, error) {
	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(Tidy(text))) // Without a key there is no certificate.
	certificate, ok := key.(*ssh.Certificate)
	if !ok {
		return nil, errors.New("this is not an OpenSSH certificate; give the content of the -cert.pub file")
	}
	return certificate, nil
}

// Certifies tells whether the certificate is for the key.
func Certifies(certificate *ssh.Certificate, key ssh.Signer) bool {
	return bytes.Equal(certificate.Key.Marshal(), key.PublicKey().Marshal())
}

// ParseHostKeys reads one or more public keys, from a .pub file or from the output of ssh-keyscan.
func ParseHostKeys(text string) ([]ssh.PublicKey, error) {
	var keys []ssh.PublicKey
	for rest := []byte(Tidy(text)); ; {
		key, _, _, next, err := ssh.ParseAuthorizedKey(rest)
		if err != nil {
			break
		}
		keys, rest = append(keys, key), next
	}
	if keys == nil {
		return nil, errors.New(
			`this is not a public key; give it as "ssh-ed25519 AAAA...", not as a fingerprint or a path`)
	}
	return keys, nil
}

// Tidy undoes what editors and heredocs do to a key: a byte order mark, CRLF, indentation, no final newline.
func Tidy(text string) string {
	lines := strings.Split(strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, "\n") + "\n"
}

// PublicText returns a public key as "ssh-ed25519 AAAA...".
func PublicText(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}
