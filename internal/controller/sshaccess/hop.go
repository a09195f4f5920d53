package sshaccess

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
)

// forwardingRefused is what the hop's client prints when the hop cannot connect onward. Only the master learns why.
const forwardingRefused = "Stdio forwarding request failed"

// hop is the one connection to a bastion or a jump host that all hosts behind it share.
// With a login for each host, sshd would drop some once ten are under way.
type hop struct {
	// kind is "the bastion" or "the jump host".
	kind string
	// socket and log belong to the control master.
	socket, log string
	// isOld says that the server calls a name that does not resolve yet "administratively prohibited".
	isOld atomic.Bool
}

func (a *Access) newHop(kind string) *hop {
	return &hop{kind: kind, socket: a.newPath("h"), log: a.newPath("hop")}
}

// prepareMaster clears what an earlier master left, and returns the options that start one in the background.
func (h *hop) prepareMaster() []string {
	_, _ = os.Remove(h.socket), os.Remove(h.log) // There are none before the first attempt.
	// Close ends the master. ControlPersist is for a controller that is killed.
	return append(settings("ControlMaster=yes", "ControlPersist=1h", "ClearAllForwardings=yes"), "-f", "-N", "-E",
		h.log)
}

func (l *connection) isOpenHop() bool {
	if l.hop == nil {
		return false
	}
	conn, err := net.Dial("unix", l.hop.socket)
	return err == nil && conn.Close() == nil
}

func (a *Access) closeHop(l *connection) {
	argv := []string{l.program, "-F", "/dev/null", "-S", l.hop.socket, "-O", "exit", l.destination}
	_, _ = a.run(context.WithoutCancel(a.ctx), argv, nil) // The controller ends whatever is left.
}

// proxyCommand returns the setting that sends a connection through the hop, to target. If the master has ended, the
// command logs in by itself.
func (l *connection) proxyCommand(target string) []string {
	options := l.arguments(l.options.without("qEy").arguments(), l.password != nil)
	command := slices.Concat([]string{l.program}, settings("ControlMaster=no", "LogLevel=INFO"), options)
	return settings("ProxyCommand="+proxyWords(command...)+" -W "+target+" -- "+proxyWords(l.destination),
		"ProxyUseFdpass=no")
}

// loggedBytes returns the length of the hop's log. The login may be nil.
func (l *connection) loggedBytes() int64 {
	if l == nil {
		return 0
	}
	info, err := os.Stat(l.hop.log)
	if err != nil {
		return 0
	}
	return info.Size()
}

func (h *hop) readLog(offset int64) string {
	file, err := os.Open(h.log)
	if err != nil {
		return "" // ssh did not get as far as making it.
	}
	defer file.Close()
	content, _ := io.ReadAll(io.NewSectionReader(file, offset, 16*maxOutput)) // A part of it is of use too.
	return "\n" + string(content)
}

var oldServer = regexp.MustCompile(`remote software version OpenSSH_([1-6]\.|7\.[0-4])`)

func (h *hop) noteVersion(log string) { h.isOld.Store(oldServer.MatchString(log)) }

// forwardingFailure finds, in the log from offset on, why the hop could not connect to target.
func (l *connection) forwardingFailure(target string, offset int64) *failure {
	cause := forwardingCause(l.hop.readLog(offset), target)
	return &failure{
		kind: forwardingKind(cause, target, l.hop.isOld.Load()), cause: cause, proxy: l.hop.kind,
		showsGone: goneFromHop.MatchString(cause),
	}
}

// getsNoAnswer tells whether the hop's own attempt to connect to target is still unanswered after a while. ssh reports
// that like a server that takes the connection and hangs, since a hop takes minutes to give up.
func (a *Access) getsNoAnswer(l *connection, target string) bool {
	ctx, cancel := context.WithTimeout(a.ctx, dialTimeout)
	defer cancel()
	result, err := a.run(ctx, []string{
		l.program, "-F", "/dev/null", "-v", "-S", l.hop.socket, "-W", target, l.destination,
	}, nil)
	wasAsked := strings.Contains(l.hop.readLog(0), "channel_connect_stdio_fwd")
	wasAnswered := strings.Contains(result.stderr, "master session id") ||
		strings.Contains(result.stderr, forwardingRefused)
	if err != nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) || !wasAsked || wasAnswered {
		return false
	}
	// A hop that has hung itself would answer nothing either. One that works refuses a malformed name at once.
	ctx, cancel = context.WithTimeout(a.ctx, dialTimeout)
	defer cancel()
	result, _ = a.run(ctx, []string{
		l.program, "-F", "/dev/null", "-S", l.hop.socket, "-W", "invalid..:1", l.destination,
	}, nil)
	return strings.Contains(result.stderr, forwardingRefused)
}

var (
	forwardingStarts = regexp.MustCompile(`channel_connect_stdio_fwd:? (\S+)`)
	channelIsNew     = regexp.MustCompile(`(channel \d+): new `)
)

// forwardingCause follows target's channel through a master's log, in which those of other hosts are mixed with it.
func forwardingCause(log, target string) string {
	host, port, _ := net.SplitHostPort(target) // The log has no brackets around an IPv6 address.
	starting, channel := false, ""
	for line := range strings.Lines(log) {
		if match := forwardingStarts.FindStringSubmatch(line); match != nil {
			starting = match[1] == host+":"+port
		} else if match := channelIsNew.FindStringSubmatch(line); match != nil && starting {
			starting, channel = false, match[1]
		} else if cause, failed := strings.CutPrefix(line, channel+": open failed: "); failed && channel != "" {
			return strings.TrimSpace(cause)
		}
	}
	return "the connection could not be forwarded"
}

func forwardingKind(cause, target string, isOldServer bool) failureKind {
	_, err := netip.ParseAddrPort(target)
	mayBeUnresolved := isOldServer && err != nil
	if strings.Contains(cause, "administratively prohibited") && !mayBeUnresolved {
		return misconfigured
	}
	return notUp
}
