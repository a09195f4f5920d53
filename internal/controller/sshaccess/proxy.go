package sshaccess

import (
	"cmp"
	"errors"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// maxHops ends a configuration in which jump hosts are behind each other in a circle.
const maxHops = 8

// toDestination makes ssh fill in the host that a ProxyCommand is for.
const toDestination = "'[%h]:%p'"

var hopTimeout = settings("ConnectTimeout=10")

// proxyOption matches the arguments with which a host's variables set a proxy of their own.
var proxyOption = regexp.MustCompile(`(?i:proxycommand|proxyjump)|(^|\s)-J`)

func (a *Access) usesBastion(ownArguments string) bool {
	return a.Bastion.Address != "" && !proxyOption.MatchString(ownArguments)
}

func (a *Access) usesProxyCommand(ownArguments string) bool {
	return len(a.ProxyCommand) > 0 && !proxyOption.MatchString(ownArguments)
}

// tunnelTimeout is the least time for a connection through proxy_command. A cloud's CLI may take more than
// Ansible's 10 seconds to start.
const tunnelTimeout = 60

// addProxyCommand applies proxy_command. ssh always hands a proxy to a shell, so the tokens are filled in here, and
// each word is quoted.
func (a *Access) addProxyCommand(l *connection, config effectiveConfig) {
	expand := strings.NewReplacer("%%", "%", "%h", config.hostname, "%p", config.port, "%r", config.user).Replace
	words := make([]string, len(a.ProxyCommand))
	for i, word := range a.ProxyCommand {
		words[i] = expand(word)
	}
	timeout := strconv.Itoa(max(tunnelTimeout, config.connectTimeout))
	l.before = append(l.before, settings("ProxyCommand="+proxyWords(words...), "ProxyUseFdpass=no",
		"ConnectTimeout="+timeout)...)
	l.ownProxy, l.env = true, l.env.With(job.Env{"SHELL": "/bin/sh"})
}

func (l *connection) goThrough(hop *connection, target, forwardedTo string) {
	l.via, l.forwardedTo = hop, forwardedTo
	l.before = append(l.before, hop.proxyCommand(target)...)
	// ssh runs a proxy with the user's shell, which may be fish or nologin.
	l.env = l.env.With(job.Env{"SHELL": "/bin/sh"})
}

// bastion returns the login to the bastion of the ssh block.
func (a *Access) bastion(program string) (*connection, error) {
	return a.hops.get(program, func() (*connection, error) {
		b := a.Bastion
		l := &connection{
			name: "the bastion " + b.Address, program: program, destination: b.Address, hop: a.newHop("the bastion"),
		}
		if b.User != "" {
			l.options = append(l.options, option{'l', b.User})
		}
		if b.Port != 0 {
			l.options = append(l.options, option{'p', strconv.Itoa(b.Port)})
		}
		config, err := a.completeHop(l, 1, "")
		if err != nil {
			return nil, err
		}
		keyOptions, err := a.offer(b.Key)
		if err != nil {
			return nil, err
		}
		if l.trust, err = a.newTrust(identity{name: b.Address, hostKey: b.HostKey}, config); err != nil {
			return nil, err
		}
		l.before = slices.Concat(l.before, keyOptions, l.trust.options, hopTimeout, settings("BatchMode=yes"))
		return l, nil
	})
}

// jumpHost returns the login to a jump host from the user's own settings. It may ask for the host's password.
func (a *Access) jumpHost(program string, line commandLine, depth int, password string) (*connection, error) {
	if depth > maxHops {
		return nil, errors.New("its jump hosts form a loop; check ProxyJump and ProxyCommand in your ssh configuration")
	}
	destination := line.operands[0]
	key := keyOf(program, line.options.arguments(), destination, strconv.Itoa(depth), password)
	return a.hops.get(key, func() (*connection, error) {
		l := &connection{
			name: "the jump host " + destination, program: program, options: line.options, destination: destination,
			after: slices.Clone(hopTimeout), hasKey: true, hop: a.newHop("the jump host"),
		}
		if a.Env["SSH_ASKPASS"] == "" { // With nobody to ask, ssh would send empty passwords.
			l.after = append(l.after, settings("BatchMode=yes")...)
		}
		config, err := a.completeHop(l, depth, password)
		if err != nil {
			return nil, err
		}
		a.addPassword(l, config.user, password, "")
		return l, nil
	})
}

func (a *Access) completeHop(l *connection, depth int, password string) (effectiveConfig, error) {
	config, err := a.effective(append([]string{l.program}, l.options.arguments()...), l.destination)
	if err != nil {
		return config, err
	}
	l.before = settings("ControlPath=" + l.hop.socket)
	if err := a.addOwnProxy(l, config, depth, password); err != nil {
		return config, err
	}
	a.register(l, config)
	return config, nil
}

// addOwnProxy takes over the ProxyJump or ProxyCommand that the user has set. Left alone, the ssh that it starts would
// use the user's control sockets, log in once for each host, and fail without a word.
func (a *Access) addOwnProxy(l *connection, config effectiveConfig, depth int, password string) error {
	expand := strings.NewReplacer(
		"%%", "%", "%h", config.hostname, "%p", config.port, "%r", config.user, "%n", config.destination,
		"%k", cmp.Or(config.hostKeyAlias, config.destination),
	).Replace
	l.ownProxy = config.proxyJump != "" || config.proxyCommand != ""
	if !l.ownProxy || filepath.Base(l.program) != "ssh" {
		return nil // A script in the place of ssh may add the proxy itself, after our options.
	}

	program := l.program
	target := toDestination
	forwardedTo := config.endpoint()
	var line commandLine
	if config.proxyJump != "" {
		line = jumpCommandLine(expand(config.proxyJump), l.options.only("F"))
	} else {
		program, line = a.forwardingSSH(expand(config.proxyCommand))
		if program == "" {
			l.before = append(l.before, a.withShim(config.proxyCommand)...)
			return nil
		}
		forwardedTo = line.options.only("W")[0].value
		target, line.options = proxyWords(forwardedTo), line.options.without("W")
	}
	hop, err := a.jumpHost(program, line, depth+1, password)
	if err != nil {
		return err
	}
	l.ownProxy = false
	l.goThrough(hop, target, forwardedTo)
	return nil
}

// jumpCommandLine returns the arguments for the last host of a ProxyJump, as ssh would make them.
func jumpCommandLine(proxyJump string, configFile options) commandLine {
	line := commandLine{options: configFile}
	comma := strings.LastIndex(proxyJump, ",")
	if comma >= 0 {
		line.options = append(line.options, option{'J', proxyJump[:comma]})
	}
	user, address := cutUser(proxyJump[comma+1:])
	if user != "" {
		line.options = append(line.options, option{'l', user})
	}
	if host, port, err := net.SplitHostPort(address); err == nil {
		address, line.options = host, append(line.options, option{'p', port})
	}
	line.operands = []string{strings.Trim(address, "[]")}
	return line
}

var (
	startsWithSSH = regexp.MustCompile(`^(\S*/)?ssh\s`)
	shellOperator = regexp.MustCompile("[;&|<>()`\n]")
)

// forwardingSSH splits a ProxyCommand of the form "ssh -W host:port jump". For any other, program is empty.
func (a *Access) forwardingSSH(command string) (program string, line commandLine) {
	if !startsWithSSH.MatchString(command) || shellOperator.MatchString(command) {
		return "", line
	}
	// The shell splits it, and expands ~ and variables as it would for ssh.
	result, err := a.run(a.ctx, []string{"/bin/sh", "-c", `printf '%s\0' ` + command}, nil)
	words := strings.Split(strings.TrimSuffix(result.stdout, "\x00"), "\x00")
	line = parseCommandLine(words[1:])
	if err != nil || len(line.operands) != 1 || len(line.options.only("W")) != 1 {
		return "", line
	}
	return words[0], line
}

// withShim returns the setting that runs a ProxyCommand with our shim as its ssh, which uses no control socket.
func (a *Access) withShim(command string) []string {
	if program := startsWithSSH.FindString(command); strings.Contains(program, "/") {
		command = program + "-o ControlPath=none " + command[len(program):]
	}
	path := a.ShimDir() + string(os.PathListSeparator) + a.Env["PATH"]
	return settings("ProxyCommand=/usr/bin/env " + proxyWords("PATH="+path) + " " + command)
}
