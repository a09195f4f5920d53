package sshaccess

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// keepAlive ends a connection to a frozen or cut-off host after a minute, unless the user has chosen another time.
func keepAlive(config effectiveConfig) []string {
	if config.hasKeepAlive {
		return nil
	}
	return settings("ServerAliveInterval=15")
}

// connection is one way to log in to one SSH server: a host's, the bastion's or a jump host's.
type connection struct {
	// name is how messages call the machine.
	name                 string
	program, destination string
	// ssh takes the first value of each setting. So before takes precedence over the user's options, and after does
	// not.
	before, after []string
	options       options
	env           job.Env

	server *server
	// trust is nil for a jump host, whose key is checked as the user's own configuration says.
	trust    *trust
	password *password
	// passwordOptions make ssh ask for the password, and passwordEnv makes it ask us.
	passwordOptions []string
	passwordEnv     job.Env
	// hasKey says that there is a key to try besides the password.
	hasKey bool

	// via is the hop that forwards to the server, which it knows as forwardedTo.
	via         *connection
	forwardedTo string
	// ownProxy says that ssh runs a ProxyCommand of the user's.
	ownProxy bool
	// hop is set if this is the login to a bastion or a jump host.
	hop *hop

	// last is the latest attempt's failure. The server's lock guards it.
	last *failure
}

// loginTry holds the circumstances of one try at a login.
type loginTry struct {
	// since is when the task began to wait. A failure since then stands until it is time to try again.
	since time.Time
	// isLast says that the wait ends with this attempt.
	isLast bool
	// savesPassword keeps the second try of a password for a later task: the playbook expects this one to fail.
	savesPassword bool
}

// register completes a login whose proxy is set, and gives it the state that it shares with others to its server.
func (a *Access) register(l *connection, config effectiveConfig) {
	proxy := keyOf(config.proxyCommand, config.proxyJump)
	if l.via != nil {
		proxy = l.via.server.id
	}
	l.after = append(l.after, keepAlive(config)...)
	id := keyOf(config.endpoint(), proxy)
	l.server = a.servers.getOr(id, newServer(id))
	a.mu.Lock()
	defer a.mu.Unlock()
	a.connections = append(a.connections, l)
}

// arguments puts our options around the user's.
func (l *connection) arguments(users []string, withPassword bool) []string {
	if withPassword {
		return slices.Concat(l.before, l.passwordOptions, users, l.after)
	}
	return slices.Concat(l.before, users, l.after)
}

// try logs in with the real settings and runs a remote command, which also opens the control master for the tasks.
// Where another try could do harm, it returns the latest failure instead.
func (a *Access) try(ctx context.Context, l *connection, at loginTry, remote ...string) (outcome, *failure) {
	if l.via != nil && !l.via.isOpenHop() {
		// All hosts share the hop, and so its failures.
		if _, f := a.try(ctx, l.via, loginTry{isLast: at.isLast}); f != nil {
			return outcome{}, f
		}
	}
	if !l.server.lock(ctx) {
		return outcome{}, interrupted()
	}
	defer l.server.unlock()
	if l.isOpenHop() {
		return outcome{loggedIn: true}, nil
	}

	isRepeat := l.last != nil && !l.last.time.Before(at.since)
	if isRepeat && time.Now().Before(l.server.nextTry(l.last, at.isLast)) {
		return outcome{}, l.last
	}
	withPassword := l.password.maySend(time.Now(), at, isRepeat)
	if l.password != nil && !withPassword && !l.hasKey && l.password.wasRejected() {
		return outcome{}, l.password.failure
	}
	if !sleep(ctx, time.Until(l.server.firstTry())) {
		return outcome{}, interrupted()
	}

	result, f := a.runLogin(ctx, l, at, withPassword, remote)
	l.last = f
	if f != nil {
		l.server.noteFailure(f)
		l.trust.forgetNewKey()
	}
	return result, f
}

func (a *Access) runLogin(
	ctx context.Context, l *connection, at loginTry, withPassword bool, remote []string,
) (outcome, *failure) {
	// The cause of a failure is only in what ssh prints, so it must not be quiet or log elsewhere.
	argv := slices.Concat([]string{l.program}, settings("LogLevel=INFO"))
	// Without -v, ssh discards its proxy's errors under ControlPersist, and does not say how far a login got.
	if l.via != nil || l.ownProxy || l.hop != nil || l.last != nil || withPassword {
		argv = append(argv, "-v")
	}
	if l.hop != nil {
		argv = append(argv, l.hop.prepareMaster()...)
	}
	argv = slices.Concat(argv, l.arguments(l.options.without("qEy").arguments(), withPassword), []string{l.destination},
		remote)
	env, prompts := l.env, new(answer)
	if withPassword {
		prompts = l.password.newAnswer()
		env = env.With(a.askpassEnv(prompts))
	}
	logged := l.via.loggedBytes()

	result, err := a.run(ctx, argv, env)
	if l.hop != nil {
		result.stderr += l.hop.readLog(0)
		result.loggedIn = l.isOpenHop()
		l.hop.noteVersion(result.stderr)
	}
	var f *failure
	switch {
	case err != nil:
		f = &failure{kind: misconfigured, cause: err.Error()}
	case result.loggedIn:
	case l.via != nil && strings.Contains(result.stderr, forwardingRefused):
		f = l.via.forwardingFailure(l.forwardedTo, logged)
	default:
		f = a.loginFailure(l, result.stderr)
	}
	if f != nil {
		f.time = time.Now()
		f.showsGone = f.showsGone && l.hop == nil // That a hop is gone says nothing of the hosts behind it.
	}
	if sent := int(prompts.count.Load()); sent > 0 {
		l.password.noteSent(sent, result.stderr, f)
	}
	if f != nil && f.kind == rejected && !l.hasKey {
		f.hopeless = l.password.isUsedUp(at)
	}
	return result, f
}

// loginFailure says what went wrong, and where.
func (a *Access) loginFailure(l *connection, stderr string) *failure {
	f := new(failure)
	f.kind, f.cause = diagnose(stderr, l.ownProxy)
	f.showsGone = f.kind == notUp && showsGone(f.cause, l.ownProxy)
	name, trust := l.name, l.trust
	switch {
	case l.ownProxy && !reachedServer(stderr):
		f.proxy = inProxyCommand
		name = "the jump host of " + l.name
		trust = nil
	case l.hop != nil:
		f.proxy = l.hop.kind
	}
	if f.kind == wrongHostKey {
		a.HostKeyRefused()
		var changed bool
		f.cause, changed = describeRefusedKey(trust, name, stderr)
		f.keyChanged = changed && f.proxy == ""
	}
	return f
}

func interrupted() *failure { return &failure{kind: notUp, cause: "the wait was interrupted"} }

// sleep returns false if the context ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
