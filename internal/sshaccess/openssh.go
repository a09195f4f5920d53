package sshaccess

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// attemptTimeout ends a login that hangs where ssh has no timeout of its own.
const attemptTimeout = 90 * time.Second

func options(settings ...string) []string {
	var args []string
	for _, setting := range settings {
		args = append(args, "-o", setting)
	}
	return args
}

// quoted makes text one value of an ssh option.
func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// outcome is how one run of ssh ended.
type outcome struct {
	// loggedIn is true when the command ran, whatever its own exit status.
	loggedIn       bool
	stdout, stderr string
}

// ssh runs a command line as Ansible would, in its folder and with its environment.
func (a *Access) ssh(ctx context.Context, argv []string, env map[string]string) (outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	// env looks the program up on the run's PATH, which os/exec would not.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", argv...)
	cmd.Dir = a.WorkingDir
	for _, layer := range []map[string]string{a.Env, env} {
		for name, value := range layer {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

	// Files, not pipes: the control master that ssh leaves behind can keep them open.
	stdout, outErr := os.Create(a.newPath("out"))
	stderr, errErr := os.Create(a.newPath("err"))
	if err := errors.Join(outErr, errErr); err != nil {
		return outcome{}, err
	}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err := cmd.Run()
	result := outcome{stdout: collect(stdout), stderr: collect(stderr)}
	if cmd.ProcessState == nil {
		return result, err
	}
	status := cmd.ProcessState.ExitCode()
	if status > 125 && strings.Contains(result.stderr, "env: ") && strings.Contains(result.stderr, argv[0]) {
		return result, errors.New(argv[0] + " cannot be run; install the OpenSSH client, and put it on PATH")
	}
	if ctx.Err() != nil {
		result.stderr += "\nthe login did not finish"
	}
	result.loggedIn = status >= 0 && status != 255
	return result, nil
}

func collect(file *os.File) string {
	content := make([]byte, 64<<10)
	n, _ := file.ReadAt(content, 0)                       // It ends early, unless the host prints without end.
	_ = errors.Join(file.Close(), os.Remove(file.Name())) // The workspace goes as a whole.
	return string(content[:n])
}

// effectiveConfig is what ssh makes of a command line together with its configuration files.
type effectiveConfig struct {
	hostname, port, user string
	checking             job.Checking
	knownHostsFiles      []string
}

// fileSeparator parts a list that ssh prints without quotes.
var fileSeparator = regexp.MustCompile(` ([/~])`)

func (a *Access) effective(ctx context.Context, command []string, address string) (effectiveConfig, error) {
	// An option that ssh refuses fails the login too, and is reported from there.
	result, err := a.ssh(ctx, slices.Concat(command, []string{"-G", address}), nil)
	config := effectiveConfig{hostname: address, port: "22", checking: job.AcceptNew}
	for line := range strings.Lines(result.stdout) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case name == "hostname":
			config.hostname = value
		case name == "port":
			config.port = value
		case name == "user":
			config.user = value
		case name == "stricthostkeychecking" && value == "true":
			config.checking = job.Strict
		case name == "stricthostkeychecking" && value == "false":
			config.checking = job.Off
		case name == "userknownhostsfile" && value != "none":
			config.knownHostsFiles = strings.Split(fileSeparator.ReplaceAllString(value, "\n$1"), "\n")
		}
	}
	return config, err
}

// trouble is the kind of a failed login.
type trouble int

const (
	// notUp is anything that a machine which is still starting can cause.
	notUp trouble = iota
	rejected
	wrongHostKey
	misconfigured
)

var troubles = []struct {
	kind    trouble
	pattern *regexp.Regexp
}{
	{wrongHostKey, regexp.MustCompile(`Host key verification failed`)},
	{notUp, regexp.MustCompile(`System is booting up`)},
	{rejected, regexp.MustCompile(`Permission denied \(|Too many authentication failures`)},
	{misconfigured, regexp.MustCompile(`(?i)command-line|bad configuration|bad owner|bad port|no matching .* found|invalid characters|` +
		`usage: ssh|cannot specify|can't open user config|administratively prohibited|exec: .*not found`)},
}

var noise = regexp.MustCompile(`^(debug\d:|OpenSSH_|Warning: Permanently added|stdio forwarding failed|Connection closed by UNKNOWN|\s*$)`)

func significant(stderr string) []string {
	return slices.DeleteFunc(strings.Split(strings.ReplaceAll(stderr, "\r", ""), "\n"), noise.MatchString)
}

// diagnose reads ssh's standard error, its only account of a failure, and returns the line that gives the cause.
func diagnose(stderr string) (trouble, string) {
	lines := significant(stderr)
	for _, t := range troubles {
		if i := slices.IndexFunc(lines, t.pattern.MatchString); i >= 0 {
			return t.kind, lines[i]
		}
	}
	if len(lines) == 0 {
		return notUp, "the connection was closed"
	}
	return notUp, strings.TrimPrefix(lines[len(lines)-1], "ssh: ")
}
