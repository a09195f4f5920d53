package sshaccess

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDiagnose(t *testing.T) {
	const (
		warning = "** WARNING: connection is not using a post-quantum key exchange algorithm.\n" +
			"** The server may need to be upgraded. See https://openssh.com/pq.html\n"
		proxyEnd = "kex_exchange_identification: Connection closed by remote host\nConnection closed by UNKNOWN " +
			"port 65535\n"
		loggingIn = "debug1: Remote protocol version 2.0\ndebug1: Authentications that can continue: publickey\n"
	)
	for _, c := range []struct {
		stderr   string
		ownProxy bool
		kind     failureKind
		cause    string
	}{
		{stderr: "ssh: connect to host a port 22: Connection refused\r\n", kind: notUp, cause: "connect to host a"},
		{
			stderr: "debug1: Permission denied (not this)\nssh: Could not resolve hostname a", kind: notUp,
			cause: "resolve",
		},
		{
			stderr: "Connection timed out during banner exchange\nConnection to a port 22 timed out", kind: notUp,
			cause: "banner",
		},
		{stderr: warning, kind: notUp, cause: "the connection was closed"},
		{stderr: "something new\n" + warning, kind: notUp, cause: "something new"},
		{
			stderr: "command-line line 0: Unsupported option \"gssapiauthentication\"\nssh: connect to host a",
			kind:   notUp, cause: "host a",
		},
		{stderr: "kex_exchange_identification: read: Connection reset by peer", kind: dropped, cause: "closed"},
		{stderr: warning + "Connection closed by 10.0.0.1 port 22", kind: dropped, cause: "closed by 10.0.0.1"},
		{stderr: proxyEnd, kind: dropped, cause: "closed"},
		{stderr: loggingIn + "Connection closed by 10.0.0.1 port 22", kind: closedDuringLogin, cause: "closed"},
		{stderr: "System is booting up.\nConnection closed by a port 22", kind: closedDuringLogin, cause: "booting"},
		{stderr: warning + "u@a: Permission denied (publickey).", kind: rejected, cause: "denied"},
		{
			stderr: "Received disconnect from a port 22:2: Too many authentication failures", kind: rejected,
			cause: "Too many",
		},
		{stderr: "@@@\nHost key verification failed.", kind: wrongHostKey, cause: "failed"},
		{stderr: "command-line: line 0: Bad configuration option: x", kind: misconfigured, cause: "option: x"},
		{
			stderr: "Unable to negotiate with a port 22: no matching host key type found. Their", kind: misconfigured,
			cause: "type",
		},
		{stderr: "TargetNotConnected\n" + proxyEnd, ownProxy: true, kind: notUp, cause: "TargetNotConnected"},
		{stderr: "Connection reset by 10.0.0.9 port 22\n" + proxyEnd, ownProxy: true, kind: dropped, cause: "10.0.0.9"},
		{stderr: "zsh:1: command not found: aws\n" + proxyEnd, ownProxy: true, kind: misconfigured, cause: "aws"},
		{
			stderr: "env: aws: No such file or directory\n" + proxyEnd, ownProxy: true, kind: misconfigured,
			cause: "not found",
		},
		{
			stderr: "./tunnel: line 3: aws: command not found\n" + proxyEnd, ownProxy: true, kind: misconfigured,
			cause: "aws",
		},
		{stderr: "ssh: Could not resolve hostname a: Host not found\n", kind: notUp, cause: "resolve"},
		{
			stderr: "SessionManagerPlugin is not found. Please\n" + proxyEnd, ownProxy: true, kind: misconfigured,
			cause: "Plugin",
		},
	} {
		if kind, cause := diagnose(c.stderr, c.ownProxy); kind != c.kind || !strings.Contains(cause, c.cause) {
			t.Errorf("diagnose(%q) = %v, %q; want %v, %q", c.stderr, kind, cause, c.kind, c.cause)
		}
	}
}

func TestForwardingCause_isThatOfTheHostsOwnChannel(t *testing.T) {
	const log = `debug1: channel_connect_stdio_fwd: 10.0.0.1:22
debug1: channel 2: new stdio-forward [stdio-forward] (inactive timeout: 0)
debug1: channel 3: new mux-control [mux-control]
debug1: channel_connect_stdio_fwd ::1:22
debug1: channel 4: new [stdio-forward]
channel 4: open failed: administratively prohibited: open failed
channel 2: open failed: connect failed: No route to host
`
	for target, want := range map[string]string{
		"10.0.0.1:22": "connect failed: No route to host",
		"[::1]:22":    "administratively prohibited: open failed",
		"10.0.0.3:22": "the connection could not be forwarded",
	} {
		if got := forwardingCause(log, target); got != want {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
}

func TestForwardingKind_anOldServerProhibitsANameThatDoesNotResolveYet(t *testing.T) {
	for _, c := range []struct {
		version, target string
		want            failureKind
	}{
		{"7.4", "db.internal:22", notUp}, {"7.4", "10.0.0.1:22", misconfigured},
		{"7.6", "db.internal:22", misconfigured}, {"10.2", "db.internal:22", misconfigured},
	} {
		var h hop
		h.noteVersion("debug1: Remote protocol version 2.0, remote software version OpenSSH_" + c.version)
		if got := forwardingKind("administratively prohibited", c.target, h.isOld.Load()); got != c.want {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func TestArguments_giveWayToEarlierSettings(t *testing.T) {
	for given, want := range map[string]string{
		"-C -vv -p22 -o A=b":     "-C -v -v -p 22 -o A=b",
		"-qS /sock -J a,b -Jc":   `-q -o ControlPath="/sock" -o ProxyJump=a,b -o ProxyJump=c`,
		"-l -S --zone europe -i": "-l -S --zone europe -i ",
	} {
		if got := strings.Join(parseOptions(strings.Fields(given)).arguments(), " "); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
	got := strings.Join(copyArguments(strings.Fields("-O -J a -S program -Jb")), " ")
	if want := "-O -o ProxyJump=a -S program -o ProxyJump=b"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestJumpCommandLine(t *testing.T) {
	for jump, want := range map[string]string{
		"jump":              "jump",
		"me@corp@jump:2222": "-l me@corp -p 2222 jump",
		"a,b,[::1]:22":      "-o ProxyJump=a,b -p 22 ::1",
		"[::1]":             "::1",
	} {
		line := jumpCommandLine(jump, nil)
		if got := strings.Join(append(line.options.arguments(), line.operands...), " "); got != want {
			t.Errorf("%s: got %s, want %s", jump, got, want)
		}
	}
}

// The real ssh expands the option and hands it to the real shell.
func TestProxyWords_everyWordArrivesAsItIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringMatching("[-a '\"%h$`\\\\;*(é]{1,8}").Draw(t, "word")
		proxy := settings("ProxyCommand=" + proxyWords("sh", "-c", `printf '<%s>' "$@" >&2`, "sh", word) + " " +
			toDestination)
		cmd := exec.Command("ssh", slices.Concat([]string{"-F", "/dev/null"}, proxy, []string{"target"})...)
		cmd.Env = []string{"SHELL=/bin/sh", "PATH=/usr/bin:/bin"}
		out, _ := cmd.CombinedOutput()
		if want := "<" + word + "><[target]:22>"; !strings.Contains(string(out), want) {
			t.Fatalf("got %q, want %q", out, want)
		}
	})
}

func TestParseCloudInit(t *testing.T) {
	const installed, finished = "Welcome\nprobe: installed\n", "\nprobe: finished\n"
	for output, want := range map[string]cloudInitState{
		"":                                       cloudInitDone,
		"'/bin/sh' is not recognized":            cloudInitDone,
		installed + "status: done":               cloudInitDone,
		installed + "status: disabled":           cloudInitDone,
		installed + "status: not started":        cloudInitDone,
		installed + "status: running" + finished: cloudInitRunning,
		installed + "status: error\nextended_status: error - running": cloudInitRunning,
		installed + "status: error\nextended_status: error - done":    cloudInitFailed,
		installed + "status: error":                                   cloudInitUnknown,
		installed + "status: error" + finished:                        cloudInitFailed,
		installed:                                                     cloudInitUnknown, // It crashed.
		installed + finished:                                          cloudInitDone,
	} {
		if got := parseCloudInit(output); got != want {
			t.Errorf("%q: got %v, want %v", output, got, want)
		}
	}
}

func TestShowsGone(t *testing.T) {
	for cause, want := range map[string]bool{
		"connect to host a port 22: No route to host":                        true,
		"connect to host a port 22: Operation timed out":                     true,
		"Could not resolve hostname a: Name or service not known":            true,
		"Could not resolve hostname a: Temporary failure in name resolution": false,
		"connect to host a port 22: Network is unreachable":                  false,
		"Connection timed out during banner exchange":                        false,
		"something new": false,
	} {
		if showsGone(cause, false) != want {
			t.Errorf("%s: got %v", cause, !want)
		}
	}
}
