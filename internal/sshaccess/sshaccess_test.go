package sshaccess

import (
	"flag"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func TestDiagnose(t *testing.T) {
	for stderr, want := range map[string]trouble{
		"ssh: connect to host a port 22: Connection refused\r\n":                     notUp,
		"kex_exchange_identification: read: Connection reset by peer":                notUp,
		"System is booting up. Unprivileged users are not permitted to log in yet.":  notUp,
		"debug1: Permission denied (not this)\nssh: Could not resolve hostname a":    notUp,
		"u@a: Permission denied (publickey).":                                        rejected,
		"Received disconnect from a port 22:2: Too many authentication failures":     rejected,
		"@@@\nHost key verification failed.":                                         wrongHostKey,
		"command-line: line 0: Bad configuration option: x":                          misconfigured,
		"channel 0: open failed: administratively prohibited: open failed":           misconfigured,
		"Unable to negotiate with a port 22: no matching host key type found. Their": misconfigured,
	} {
		if got, cause := diagnose(stderr); got != want || cause == "" {
			t.Errorf("diagnose(%q) = %v, %q", stderr, got, cause)
		}
	}
}

// The real ssh expands the option and hands it to the real shell.
func TestProxyCommand_everyWordArrivesAsItIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringMatching("[-a '\"%h$`\\\\;*(é]{1,8}").Draw(t, "word")
		proxy := hop{command: []string{"sh", "-c", `printf '<%s>' "$@" >&2`, "sh", word}}.proxyCommand(word, "log")
		cmd := exec.Command("ssh", slices.Concat([]string{"-F", "/dev/null"}, proxy, []string{"target"})...)
		cmd.Env = []string{"SHELL=/bin/sh", "PATH=/usr/bin:/bin"}
		out, _ := cmd.CombinedOutput()
		if want := "<" + word + "><-E><log><-W><[target]:22><--><" + word + ">"; !strings.Contains(string(out), want) {
			t.Fatalf("got %q, want %q", out, want)
		}
	})
}
