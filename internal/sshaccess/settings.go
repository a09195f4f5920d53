// Package sshaccess decides how OpenSSH reaches each host of a run: keys, passwords, host keys and the bastion.
// It waits for a host at first use, and serves private keys from memory.
package sshaccess

import (
	"cmp"
	"time"
)

// Checking is how an unknown host key is treated.
type Checking string

// The values of Checking. Without one, the user's own setting holds, or else AcceptNew.
const (
	AcceptNew Checking = "accept-new"
	Strict    Checking = "strict"
	Off       Checking = "off"
)

const defaultWaitTimeout = 5 * time.Minute

// Login is where and as whom to log in. A zero field is not set.
type Login struct {
	User           string
	Port           int
	PrivateKey     string
	PrivateKeyFile string
	Passphrase     string
	Certificate    string
}

// Bastion is a host that forwards connections to the others.
type Bastion struct {
	Login
	Address string
	HostKey string
}

// Settings apply to every host of a run. A zero field is not set.
type Settings struct {
	Login
	Password         string
	Checking         Checking
	KnownHosts       string
	WaitTimeout      *time.Duration
	WaitForCloudInit *bool
	Bastion          Bastion
}

// Host is a declared host. A zero field is not set.
type Host struct {
	Address    string
	Port       int
	User       string
	InstanceID string
	PrivateKey string
	HostKey    string
}

// Over fills what the settings leave unset from defaults.
func (s Settings) Over(defaults Settings) Settings {
	bastion := s.Bastion
	// Another bastion's port and keys would be wrong for this one.
	if bastion.Address == "" || defaults.Bastion.Address == "" || bastion.Address == defaults.Bastion.Address {
		bastion = Bastion{
			Login:   bastion.over(defaults.Bastion.Login),
			Address: cmp.Or(bastion.Address, defaults.Bastion.Address),
			HostKey: cmp.Or(bastion.HostKey, defaults.Bastion.HostKey),
		}
	}
	return Settings{
		Login:            s.over(defaults.Login),
		Password:         cmp.Or(s.Password, defaults.Password),
		Checking:         cmp.Or(s.Checking, defaults.Checking),
		KnownHosts:       cmp.Or(s.KnownHosts, defaults.KnownHosts),
		WaitTimeout:      cmp.Or(s.WaitTimeout, defaults.WaitTimeout),
		WaitForCloudInit: cmp.Or(s.WaitForCloudInit, defaults.WaitForCloudInit),
		Bastion:          bastion,
	}
}

func (l Login) over(defaults Login) Login {
	l.User, l.Port = cmp.Or(l.User, defaults.User), cmp.Or(l.Port, defaults.Port)
	l.Passphrase = cmp.Or(l.Passphrase, defaults.Passphrase)
	// A certificate belongs to its key.
	if !l.HasKey() {
		l.PrivateKey, l.PrivateKeyFile = defaults.PrivateKey, defaults.PrivateKeyFile
		l.Certificate = cmp.Or(l.Certificate, defaults.Certificate)
	}
	return l
}

// HasKey tells whether a private key is given, as a value or as a file.
func (l Login) HasKey() bool { return l.PrivateKey != "" || l.PrivateKeyFile != "" }

// Secrets lists the values that must never be shown.
func (s Settings) Secrets() []string {
	return []string{s.PrivateKey, s.Passphrase, s.Password, s.Bastion.PrivateKey, s.Bastion.Passphrase}
}

func (s Settings) waitTimeout() time.Duration {
	if s.WaitTimeout == nil {
		return defaultWaitTimeout
	}
	return *s.WaitTimeout
}
