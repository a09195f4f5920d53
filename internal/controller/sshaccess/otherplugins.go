package sshaccess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const dialTimeout = 5 * time.Second

// otherSSHRequest asks whether a plugin that opens SSH by itself may connect to a host.
type otherSSHRequest struct {
	Host         string `json:"host"`
	Address      string `json:"address"`
	Port         int    `json:"port"`
	Plugin       string `json:"plugin"`
	OwnArguments string `json:"own_arguments"`
}

const (
	hostKeySetting    = "its host_key"
	knownHostsSetting = "its entry in ssh.known_hosts"
	pinSetting        = "its pinned key in host_keys"
	bastionSetting    = "ssh.bastion"
	proxySetting      = "ssh.proxy_command"
)

// refuseOtherSSH ends the run if the host has a setting that the plugin would ignore.
func (a *Access) refuseOtherSSH(r otherSSHRequest) error {
	setting, _ := a.ignored.get(r, func() (string, error) {
		port := strconv.Itoa(cmp.Or(r.Port, a.Port, 22))
		config := effectiveConfig{destination: r.Address, hostname: r.Address}
		if isSafeAddress(r.Address) {
			config = a.effectiveOrDefault([]string{"ssh", "-p", port}, r.Address)
		}
		config.port = port
		setting := a.hostKeySetting(r.Host, config)
		if setting == "" && a.usesBastion(r.OwnArguments) {
			setting = bastionSetting
		}
		if setting == "" && a.usesProxyCommand(r.OwnArguments) {
			setting = proxySetting
		}
		return setting, nil
	})
	if setting == "" {
		return nil
	}
	change := "set its ansible_connection to ssh"
	if strings.HasPrefix(r.Plugin, "mitogen") {
		change = "use a strategy and a connection other than Mitogen's"
	}
	otherwise := map[string]string{
		hostKeySetting:    "remove host_key",
		knownHostsSetting: "remove that entry",
		pinSetting:        `set ssh.host_key_checking to "off"`,
		bastionSetting:    "give the host a ProxyCommand in its own variables",
		proxySetting:      "give the host a ProxyCommand in its own variables",
	}[setting]
	return a.abort(fmt.Sprintf("the host %s uses the connection plugin %s, which opens SSH by itself "+
		"and would ignore %s; %s, or %s", r.Host, r.Plugin, setting, change, otherwise))
}

// hostKeySetting names the setting that says which key the machine must present, or returns "".
func (a *Access) hostKeySetting(name string, config effectiveConfig) string {
	name = cmp.Or(a.declaredName(name, config), name)
	setting := a.keySetting(name)
	if setting != hostKeySetting && a.lookUp(name, config).Listed != nil {
		return knownHostsSetting
	}
	return setting
}

// keySetting names the setting that holds a declared host's own key, or returns "".
func (a *Access) keySetting(name string) string {
	switch host, isDeclared := a.Hosts[name]; {
	case host.HostKey != "":
		return hostKeySetting
	case isDeclared && a.Pins.Keys(name) != "" && a.Checking != job.Off:
		return pinSetting
	}
	return ""
}

// portRequest asks to wait for a host on winrm or psrp.
type portRequest struct {
	Host    string `json:"host"`
	Address string `json:"address"`
	Port    int    `json:"port"`
	Clock   string `json:"clock"`
}

// port is a TCP port that is awaited once.
type port struct {
	endpoint string
	awaited  atomic.Bool
}

func (p *port) dial(ctx context.Context) error {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", p.endpoint)
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Err // Without the address, which messages give already.
	}
	if err != nil {
		return err
	}
	return conn.Close()
}

// awaitPort returns once the port takes a connection.
func (a *Access) awaitPort(ctx context.Context, r portRequest) error {
	endpoint := net.JoinHostPort(r.Address, strconv.Itoa(r.Port))
	p := a.ports.getOr(endpoint, &port{endpoint: endpoint})
	a.noteContact(r.Host, contact{port: p})
	if a.NoWait || p.awaited.Load() {
		return nil
	}
	defer p.awaited.Store(true)
	defer a.Waiting(r.Host, "")
	for w := (&wait{timeout: a.WaitTimeout}); ; {
		err := p.dial(ctx)
		if err == nil {
			return nil
		}
		a.begin(w, r.Clock)
		pause, goesOn := w.pauseAfter(&failure{kind: notUp}, true, time.Now())
		if goesOn {
			a.Waiting(r.Host, fmt.Sprintf("port %d: %v", r.Port, err))
		}
		if !goesOn || !sleep(ctx, pause) {
			return fmt.Errorf("no connection to %s%s: %w\nCheck the address and the firewall, or raise "+
				"ssh.wait_timeout.",
				endpoint, w.after(), err)
		}
	}
}
