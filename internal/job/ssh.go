package job

import "time"

// Checking is how an unknown host key is treated.
type Checking string

// The values of Checking. Without one, the user's own setting holds, or else AcceptNew.
const (
	AcceptNew Checking = "accept-new"
	Strict    Checking = "strict"
	Off       Checking = "off"
)

// SSH is how a job reaches its hosts. A zero field is not set.
type SSH struct {
	Login
	Password         string
	Checking         Checking
	KnownHosts       string
	WaitTimeout      time.Duration
	WaitForCloudInit bool
	Bastion          Bastion
	// ProxyCommand holds words with the tokens %h, %p, %r and %%.
	ProxyCommand []string
	// Hosts holds the declared hosts, and Pins what is known of those that were reached before.
	Hosts map[string]Host
	Pins  Pins
	// PrivateKeyFile is that argument, for playbooks that read its path. Login.Key is what logs in.
	PrivateKeyFile string
}

// Login is where and as whom to log in.
type Login struct {
	User string
	Port int
	Key  Key
}

// Key is a key to log in with.
type Key struct {
	// Public is the public half of a key that the provider signs with, in the form of authorized_keys.
	Public string
	// File is a private key that the provider cannot open, and that ssh or the user's agent may be able to use.
	File        string
	Certificate string
}

// Bastion is a host that forwards connections to the others.
type Bastion struct {
	Login
	Address string
	HostKey string
}

// Host is a declared host.
type Host struct {
	Login
	Address    string
	InstanceID string
	HostKey    string
	// IsReplaced says that another machine is known to have its address, so that it is gone and must not be tried.
	IsReplaced bool
}

// Pins holds, by name, the pins of the declared hosts. A host's first is that of its latest run's first login.
type Pins map[string][]Pin

// Pin says that a declared host was reached before at one address and port, and with which keys.
// Its JSON is part of the state format.
type Pin struct {
	// Machine digests the address, port and instance ID. Empty means any.
	Machine string `json:"machine,omitempty"`
	// Keys has a key on each line. It is empty when the host was not checked against keys of its own.
	Keys string `json:"key,omitempty"`
	// Booting says that cloud-init was not seen to finish.
	Booting bool `json:"booting,omitempty"`
}

// Keys returns those of a host's first pin.
func (p Pins) Keys(host string) string {
	if len(p[host]) == 0 {
		return ""
	}
	return p[host][0].Keys
}

// SignRequest asks the provider to sign with the private half of a Key.
type SignRequest struct {
	Public string
	// Algorithm is empty for the key's default.
	Algorithm string
	Data      []byte
}

// SignReply holds a signature in SSH's wire format, or why there is none.
type SignReply struct {
	Signature []byte
	Error     string
}
