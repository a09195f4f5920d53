package sshaccess

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// failureKind says what can be done about a failed login.
type failureKind int

const (
	// notUp is a machine that does not answer, or any cause that we do not recognise. Waiting may cure it.
	notUp failureKind = iota
	// dropped is a server that takes the connection and closes it, as sshd does when it is busy or has banned us.
	dropped
	// closedDuringLogin is a server that ends the login without rejecting it, as PAM makes it do during a boot.
	closedDuringLogin
	// stillBooting is a machine on which cloud-init had not finished when the wait ended.
	stillBooting
	rejected
	wrongHostKey
	// misconfigured is a cause on our side, which waiting cannot cure.
	misconfigured
)

// isPenalized tells whether sshd counts the failure against our address.
func (k failureKind) isPenalized() bool { return k == rejected || k == closedDuringLogin }

// failure is a failed login.
type failure struct {
	kind  failureKind
	cause string
	// proxy names the bastion, the jump host or the ProxyCommand, if that is where the login failed.
	proxy string
	// showsGone says that the cause is evidence that the host is gone. Whether to wait is another question.
	showsGone bool
	// keyChanged says that the host itself presented another key than the one expected.
	keyChanged bool
	// hopeless says that a rejected login has no key or password left to try.
	hopeless bool
	time     time.Time
}

// inProxyCommand is the proxy of a failure in proxy_command, or in a ProxyCommand of the user's.
const inProxyCommand = "the ProxyCommand"

// describe returns the cause, with the place where it arose.
func (f *failure) describe() string {
	if f.proxy == "" || f.kind == wrongHostKey {
		return f.cause
	}
	return "at " + f.proxy + ": " + f.cause
}

// causes holds what ssh prints for each kind of failure. The first pattern that matches a line decides.
var causes = []struct {
	kind    failureKind
	pattern *regexp.Regexp
}{
	{wrongHostKey, regexp.MustCompile(`^Host key verification failed`)},
	{closedDuringLogin, regexp.MustCompile(`System is booting up`)},
	{rejected, regexp.MustCompile(`Permission denied \(|Too many authentication failures`)},
	{misconfigured, regexp.MustCompile(`^command-line|Bad configuration option|bad configuration options|` +
		`^Bad (owner|port|SSH2)|no matching .* found|contains invalid characters|^usage: ssh|^Cannot specify|` +
		`^Can't open user config|jumphost loop|unknown key %|administratively prohibited`)},
	{misconfigured, missingProgram},
	{notUp, regexp.MustCompile(`^ssh: (connect to host|Could not resolve)|open failed: |timed out`)},
	{dropped, regexp.MustCompile(`^Connection (closed|reset) by [^U]|^Received disconnect`)},
}

// missingProgram matches how shells, env and the AWS CLI say that they cannot start a program.
var missingProgram = regexp.MustCompile(`command not found|: \d+: .*: not found$|exec: .*not found|` +
	`^\S*env: .*(No such file or directory|Permission denied)$|^SessionManagerPlugin is not found`)

// lacksCredentials matches how the CLIs of AWS, Google and Teleport say that the user has to log in again.
var lacksCredentials = regexp.MustCompile(`ExpiredToken|` +
	`(?i:(token|session|cert\w*|credentials?) .*(has|have|is) expired)|` +
	`Unable to locate credentials|UnrecognizedClientException|Reauthentication|gcloud auth login|(?i:not logged in)`)

// mostProxyLines is how much of such a message is shown.
const mostProxyLines = 8

// noise matches the lines that are never the cause of a failure.
var noise = regexp.MustCompile(`^(debug\d:|OpenSSH_|Authenticated (to|using)|Transferred: |Bytes per second|` +
	`Pseudo-terminal|(?i:warning:)|\*\* |Killed by signal|stdio forwarding failed|\s*$)|` +
	`(Deprecated|Unsupported) option`)

// proxyEnded matches what ssh itself says when its proxy ends, for whatever reason.
var proxyEnded = regexp.MustCompile(`^(kex|ssh)_exchange_identification: |^Connection (closed|reset) by UNKNOWN|` +
	`^banner exchange: `)

func significantLines(stderr string) []string {
	return slices.DeleteFunc(strings.Split(strings.ReplaceAll(stderr, "\r", ""), "\n"), noise.MatchString)
}

// diagnose reads ssh's standard error, its only account of a failure. ownProxy says that ssh ran a ProxyCommand of the
// user's, whose end tells nothing about the host.
func diagnose(stderr string, ownProxy bool) (failureKind, string) {
	kind, cause := matchCause(significantLines(stderr), ownProxy && !reachedServer(stderr))
	if kind == dropped && strings.Contains(stderr, "debug1: Authentications that can continue") {
		kind = closedDuringLogin
	}
	if said := strings.TrimPrefix(cause, "ssh: "); strings.TrimSpace(said) != "" {
		cause = said
	}
	return kind, cause
}

func matchCause(lines []string, inProxy bool) (failureKind, string) {
	if inProxy && slices.ContainsFunc(lines, lacksCredentials.MatchString) {
		own := slices.DeleteFunc(lines, proxyEnded.MatchString)
		return misconfigured, strings.Join(own[:min(len(own), mostProxyLines)], "\n")
	}
	for _, cause := range causes {
		if i := slices.IndexFunc(lines, cause.pattern.MatchString); i >= 0 {
			if cause.pattern == missingProgram {
				return cause.kind, "a program was not found, or cannot be run: " + lines[i]
			}
			return cause.kind, lines[i]
		}
	}
	if !inProxy && slices.ContainsFunc(lines, proxyEnded.MatchString) {
		return dropped, "the server closed the connection"
	}
	lines = slices.DeleteFunc(lines, proxyEnded.MatchString)
	if i := slices.IndexFunc(lines, missingTarget.MatchString); i >= 0 {
		return notUp, lines[i]
	}
	if len(lines) == 0 {
		return notUp, "the connection was closed"
	}
	return notUp, lines[len(lines)-1]
}

// reachedServer tells, from the output of ssh -v, whether an SSH server answered.
func reachedServer(stderr string) bool {
	return strings.Contains(stderr, "debug1: Remote protocol version")
}
