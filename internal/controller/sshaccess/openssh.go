package sshaccess

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const (
	// commandTimeout ends a login that hangs where ssh has no timeout of its own.
	commandTimeout = 90 * time.Second
	// maxOutput is how much is read of what ssh prints. A host can print without end.
	maxOutput = 256 << 10
)

// outcome is how one run of ssh ended.
type outcome struct {
	// loggedIn is true when the remote command ran, whatever its own exit status.
	loggedIn       bool
	stdout, stderr string
}

// run runs a command line as Ansible would, in its working directory and with its environment.
func (a *Access) run(ctx context.Context, argv []string, env job.Env) (outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	// env looks the program up on the run's PATH, which os/exec would not.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", argv...)
	if socket := a.currentAgentSocket(); socket != "" {
		env = env.With(job.Env{"SSH_AUTH_SOCK": socket})
	}
	cmd.Dir, cmd.Env = a.WorkingDir, a.Env.With(env).List()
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
	result := outcome{stdout: readAndRemove(stdout), stderr: readAndRemove(stderr)}
	if cmd.ProcessState == nil {
		return result, err
	}
	status := cmd.ProcessState.ExitCode()
	notStarted := status == 126 || status == 127
	if notStarted && strings.Contains(result.stderr, "env: ") && strings.Contains(result.stderr, argv[0]) {
		return result, errors.New(argv[0] + " cannot be run; install the OpenSSH client, and put it on PATH")
	}
	if ctx.Err() != nil {
		result.stderr += "\nthe login timed out"
	}
	result.loggedIn = status >= 0 && status != 255
	return result, nil
}

func readAndRemove(file *os.File) string {
	content, _ := io.ReadAll(io.NewSectionReader(file, 0, maxOutput)) // What was read is all there is to go by.
	_ = errors.Join(file.Close(), os.Remove(file.Name()))             // The workspace is removed as a whole anyway.
	return string(content)
}

// effectiveConfig is what ssh makes of a command line together with its configuration files.
type effectiveConfig struct {
	// destination is the name on the command line, and hostname the one that ssh connects to.
	destination, hostname, port, user      string
	checking                               job.Checking
	hostKeyAlias                           string
	knownHostsFiles, globalKnownHostsFiles []string
	// hasKeepAlive says that the user has set ServerAliveInterval.
	hasKeepAlive bool
	// connectTimeout is in seconds, and zero if there is none.
	connectTimeout int
	// otherKeySources holds the settings that turn off what else could vouch for a host key. An old ssh refuses them.
	otherKeySources                      []string
	controlPath, proxyCommand, proxyJump string
}

func (c effectiveConfig) endpoint() string { return net.JoinHostPort(c.hostname, c.port) }

func (a *Access) effective(command []string, destination string) (effectiveConfig, error) {
	// An option that ssh refuses fails the login too, and is reported from there.
	result, err := a.run(a.ctx, slices.Concat(command, []string{"-G", destination}), nil)
	return parseEffectiveConfig(result.stdout, destination), err
}

// effectiveOrDefault is effective for a program other than ssh, which must work where there is no ssh.
func (a *Access) effectiveOrDefault(command []string, destination string) effectiveConfig {
	config, _ := a.effective(command, destination)
	return config
}

// fileSeparator splits a list of files that ssh prints without quotes.
var fileSeparator = regexp.MustCompile(` ([/~])`)

func splitFiles(printed string) []string {
	return strings.FieldsFunc(fileSeparator.ReplaceAllString(printed, "\n$1"), func(r rune) bool { return r == '\n' })
}

func parseEffectiveConfig(printed, destination string) effectiveConfig {
	values := map[string]string{}
	for line := range strings.Lines(printed) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); value != "none" {
			values[name] = value
		}
	}
	config := effectiveConfig{
		destination: destination, hostname: cmp.Or(values["hostname"], destination), port: cmp.Or(values["port"], "22"),
		user: values["user"], hostKeyAlias: values["hostkeyalias"], checking: job.AcceptNew,
		controlPath: values["controlpath"], proxyCommand: values["proxycommand"], proxyJump: values["proxyjump"],
	}
	config.connectTimeout, _ = strconv.Atoi(values["connecttimeout"]) // It may be missing.
	switch values["stricthostkeychecking"] {
	case "true":
		config.checking = job.Strict
	case "false":
		config.checking = job.Off
	}
	config.knownHostsFiles = splitFiles(values["userknownhostsfile"])
	config.globalKnownHostsFiles = splitFiles(values["globalknownhostsfile"])
	// Debian's ssh has a default of its own under BatchMode.
	interval := values["serveraliveinterval"]
	config.hasKeepAlive = interval != "0" && (interval != "300" || values["batchmode"] != "yes")
	if values["knownhostscommand"] != "" {
		config.otherKeySources = append(config.otherKeySources, "KnownHostsCommand=none")
	}
	if values["gssapikeyexchange"] == "yes" {
		config.otherKeySources = append(config.otherKeySources, "GSSAPIKeyExchange=no")
	}
	return config
}
