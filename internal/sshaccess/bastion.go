package sshaccess

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// hop is the way to the bastion, which all hosts share.
type hop struct {
	command []string
	trust   *trust
}

var proxyPattern = regexp.MustCompile(`(?i:proxycommand|proxyjump)|(^|\s)-J`)

func (a *Access) bastion(ctx context.Context, program string) (hop, error) {
	return once(a, &a.hops, program, func() (hop, error) {
		login := a.Bastion.Login
		command := []string{program}
		if login.User != "" {
			command = append(command, "-l", login.User)
		}
		if a.Bastion.Port != 0 {
			command = append(command, "-p", strconv.Itoa(a.Bastion.Port))
		}
		effective, err := a.effective(ctx, command, a.Bastion.Address)
		if err != nil {
			return hop{}, err
		}
		trust, trustErr := a.newTrust("", nil, a.Bastion.HostKey, effective)
		identity, err := a.identity(login.Key)
		if err = cmp.Or(trustErr, err); err != nil {
			return hop{}, err
		}
		return hop{trust: trust, command: slices.Concat(command, identity, trust.options, keepAlive,
			options("BatchMode=yes", "ControlMaster=no", "LogLevel=INFO", "ConnectTimeout=10"))}, nil
	})
}

// proxyCommand returns the option that sends a connection through the bastion.
// The hop logs to a file, because a control master discards its proxy's standard error.
func (h hop) proxyCommand(address, logFile string) []string {
	// ssh checks the quotes before the shell sees them, and takes a backslash for an escape even inside single ones.
	word := strings.NewReplacer("'", `'\''`, `\`, `'\\'`, "%", "%%")
	var words []string
	for _, arg := range slices.Concat(h.command, []string{"-E", logFile}) {
		words = append(words, "'"+word.Replace(arg)+"'")
	}
	return options("ProxyCommand=" + strings.Join(words, " ") + " -W '[%h]:%p' -- '" + word.Replace(address) + "'")
}
