package sshaccess

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func FuzzDiagnose(f *testing.F) {
	f.Add("ssh: connect to host a port 22: Connection refused\r\n", false)
	f.Add("debug1: Remote protocol version 2.0\nu@a: Permission denied (publickey).\n", true)
	f.Add("An error occurred (ExpiredToken)\nTargetNotConnected\nConnection closed by UNKNOWN port 65535", true)
	f.Add("debug1: channel_connect_stdio_fwd: a:22\ndebug1: channel 2: new x\nchannel 2: open failed: connect failed",
		false)
	f.Add("ssh: ", true)
	f.Fuzz(func(t *testing.T, stderr string, ownProxy bool) {
		kind, cause := diagnose(stderr, ownProxy)
		if strings.TrimSpace(cause) == "" {
			t.Errorf("a failure of kind %d has no cause", kind)
		}
		if kind == notUp && showsGone(cause, ownProxy) &&
			!strings.Contains(strings.ReplaceAll(stderr, "\r", ""), cause) {
			t.Errorf("the host is gone by %q, which ssh did not say", cause)
		}
		forwardingCause(stderr, "a:22")
		if config := parseEffectiveConfig(stderr, "a"); config.hostname == "" || config.port == "" {
			t.Errorf("got %+v", config)
		}
	})
}

// Once options have been spelled our way, reading and spelling them again changes nothing.
func FuzzOptions(f *testing.F) {
	f.Add("-vvo\x00User=a\x00-S\x00a \"b\x00-Jjump\x00-p22\x00host\x00-t\x00--\x00-x")
	f.Add("-é")
	f.Fuzz(func(t *testing.T, joined string) {
		args := strings.Split(joined, "\x00")
		for _, parsed := range []options{parseOptions(args), parseCommandLine(args).options} {
			first := parsed.arguments()
			if second := parseOptions(first).arguments(); !slices.Equal(first, second) {
				t.Errorf("%q became %q, and then %q", args, first, second)
			}
		}
	})
}

func FuzzProxyWords(f *testing.F) {
	f.Add(`it's a "100%" \ $(word)`)
	f.Fuzz(func(t *testing.T, word string) {
		if strings.Contains(word, "\x00") {
			return
		}
		line := strings.ReplaceAll(proxyWords(word), "%%", "%")
		if got, err := exec.Command("/bin/sh", "-c", "printf %s "+line).Output(); err != nil || string(got) != word {
			t.Errorf("the shell made %q of %s: %v", got, line, err)
		}
	})
}
