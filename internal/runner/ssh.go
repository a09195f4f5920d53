package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

const (
	defaultWaitTimeout = 5 * time.Minute
	// minDelayAfterRejection keeps retries from getting us banned: from OpenSSH 9.8, each rejected login adds
	// 5 seconds to a penalty that runs down in real time.
	minDelayAfterRejection = 6 * time.Second
)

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

// SSH is an ssh block. A zero field is not set.
type SSH struct {
	Login
	Password         string
	Checking         job.Checking
	KnownHosts       string
	WaitTimeout      *time.Duration
	WaitForCloudInit *bool
	Bastion          Bastion
	ProxyCommand     []string
}

// Over fills what the settings leave unset from defaults.
func (s SSH) Over(defaults SSH) SSH {
	bastion := s.Bastion
	// Another bastion's port and keys would be wrong for this one.
	if bastion.Address == "" || defaults.Bastion.Address == "" || bastion.Address == defaults.Bastion.Address {
		bastion = Bastion{
			Login:   bastion.over(defaults.Bastion.Login),
			Address: cmp.Or(bastion.Address, defaults.Bastion.Address),
			HostKey: cmp.Or(bastion.HostKey, defaults.Bastion.HostKey),
		}
	}
	// A run's own way to its hosts replaces the provider's, of either kind.
	proxyCommand := s.ProxyCommand
	if proxyCommand != nil {
		bastion = Bastion{}
	} else if s.Bastion.Address == "" {
		proxyCommand = defaults.ProxyCommand
	}
	return SSH{
		Login:            s.over(defaults.Login),
		Password:         cmp.Or(s.Password, defaults.Password),
		Checking:         cmp.Or(s.Checking, defaults.Checking),
		KnownHosts:       cmp.Or(s.KnownHosts, defaults.KnownHosts),
		WaitTimeout:      cmp.Or(s.WaitTimeout, defaults.WaitTimeout),
		WaitForCloudInit: cmp.Or(s.WaitForCloudInit, defaults.WaitForCloudInit),
		Bastion:          bastion,
		ProxyCommand:     proxyCommand,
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

// BastionLogin fills what the bastion leaves unset, apart from its port, from the ssh block.
func (s SSH) BastionLogin() Login {
	login := s.Bastion.over(s.Login)
	login.Port = s.Bastion.Port
	return login
}

// HasKey tells whether a private key is given, as a value or as a file.
func (l Login) HasKey() bool { return l.PrivateKey != "" || l.PrivateKeyFile != "" }

// Secrets lists the values that must never be shown.
func (s SSH) Secrets() []string {
	return []string{s.PrivateKey, s.Passphrase, s.Password, s.Bastion.PrivateKey, s.Bastion.Passphrase}
}

// ssh returns the run's SSH settings for a job. Their private keys stay here, in the keyring.
func (r *run) ssh() (job.SSH, error) {
	s := r.spec.SSH.Over(r.runner.SSH)
	login := func(l Login) (job.Login, error) {
		l.PrivateKeyFile = r.runner.Abs(l.PrivateKeyFile)
		key, err := r.keys.add(l)
		return job.Login{User: l.User, Port: l.Port, Key: key}, err
	}
	settings := job.SSH{
		Password: s.Password, Checking: s.Checking, KnownHosts: s.KnownHosts, Hosts: map[string]job.Host{},
		Pins:             r.pins,
		WaitTimeout:      *cmp.Or(s.WaitTimeout, new(defaultWaitTimeout)),
		WaitForCloudInit: *cmp.Or(s.WaitForCloudInit, new(true)),
		Bastion:          job.Bastion{Address: s.Bastion.Address, HostKey: s.Bastion.HostKey},
		PrivateKeyFile:   r.runner.Abs(s.PrivateKeyFile),
	}
	settings.ProxyCommand = slices.Clone(s.ProxyCommand)
	if len(s.ProxyCommand) > 0 && strings.Contains(s.ProxyCommand[0], "/") {
		// Terraform's directory may have a percent sign in its name.
		program := r.runner.Abs(strings.ReplaceAll(s.ProxyCommand[0], "%%", "%"))
		settings.ProxyCommand[0] = strings.ReplaceAll(program, "%", "%%")
	}
	var err error
	if settings.Login, err = login(s.Login); err != nil {
		return settings, err
	}
	if s.Bastion.Address != "" {
		if settings.Bastion.Login, err = login(s.BastionLogin()); err != nil {
			return settings, fmt.Errorf("the bastion cannot be used: %w", err)
		}
	}
	for _, host := range r.spec.Inventory.Hosts {
		own := Login{User: host.User, Port: host.Port}
		if host.PrivateKey != "" {
			own.PrivateKey = host.PrivateKey
			own.Passphrase = s.Passphrase
			own.Certificate = s.Certificate
		}
		declared := job.Host{Address: host.Address, InstanceID: host.InstanceID, HostKey: host.HostKey}
		declared.IsReplaced = slices.Contains(r.spec.ReplacedHosts, host.Name)
		if declared.Login, err = login(own); err != nil {
			return settings, fmt.Errorf("%s: %w", host.Name, err)
		}
		settings.Hosts[host.Name] = declared
	}
	return settings, nil
}

// rejections are the logins that attempts have left rejected.
type rejections struct{ key, password atomic.Bool }

func (r *rejections) add(e event.Event) {
	if rejected, isRejection := e.(event.LoginRejected); isRejection && rejected.SentPassword {
		r.password.Store(true)
	} else if isRejection {
		r.key.Store(true)
	}
}

// retryDelay returns the delay before the next attempt, or false if another could lock an account.
func (r *rejections) retryDelay(configured time.Duration) (time.Duration, bool) {
	if r.key.Swap(false) {
		configured = max(configured, minDelayAfterRejection)
	}
	return configured, !r.password.Load()
}
