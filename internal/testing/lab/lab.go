// Package lab runs real sshd hosts on this machine, for tests, the demo and benchmarks.
package lab

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
)

// Lab is a set of hosts that all accept one client key.
type Lab struct {
	// Dir holds the files of the lab and of its hosts.
	Dir string
	// User is the account that runs the lab, and the one to log in as.
	User string
	// Key is the client's key, which is also saved as KeyFile.
	Key     Key
	KeyFile string

	mu      sync.Mutex
	cleanup []func() error
}

// Key is an SSH key pair, as the text of its two files.
type Key struct {
	Private string
	Public  string
}

// NewKey makes an Ed25519 key pair.
func NewKey() (Key, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return Key{}, err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return Key{}, err
	}
	public, err := ssh.NewPublicKey(private.Public())
	if err != nil {
		return Key{}, err
	}
	return Key{
		Private: string(pem.EncodeToMemory(block)),
		Public:  strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))),
	}, nil
}

// New makes a lab without hosts, in a temporary directory that Close removes.
func New() (*Lab, error) {
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	key, err := NewKey()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "lab-")
	if err != nil {
		return nil, err
	}
	l := &Lab{Dir: dir, User: me.Username, Key: key, KeyFile: filepath.Join(dir, "id_ed25519")}
	l.onClose(func() error { return os.RemoveAll(dir) })
	// The hosts' other accounts must be able to reach their homes.
	if err := errors.Join(os.Chmod(dir, 0o755), os.WriteFile(l.KeyFile, []byte(key.Private), 0o600)); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Close stops every host and removes all that the lab made.
func (l *Lab) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var errs []error
	for _, undo := range slices.Backward(l.cleanup) {
		errs = append(errs, undo())
	}
	l.cleanup = nil
	return errors.Join(errs...)
}

func (l *Lab) onClose(undo func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cleanup = append(l.cleanup, undo)
}
