// Package uv installs ansible-core, and a Python for it, with the package manager uv.
package uv

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const (
	// programsDir is where uv puts the programs, and Python, in a tool directory.
	programsDir = "ansible-core/bin"
	// completeFile is written last. It holds the installation's receipt.
	completeFile = "complete"
	// reasonLines is how much of uv's output a failure shows.
	reasonLines = 30
)

// Installer keeps installations in the user's cache directory, where all projects share them.
type Installer struct {
	// Dir is uv's working directory, and Env its environment.
	Dir string
	Env job.Env
	// Report takes progress lines.
	Report func(line string)
}

// CacheDir returns the directory that holds the installations.
func CacheDir(env job.Env) (string, error) {
	dir := env["XDG_CACHE_HOME"]
	if !filepath.IsAbs(dir) {
		if !filepath.IsAbs(env["HOME"]) {
			return "", errors.New("ansible_version needs a directory to install into; set HOME or XDG_CACHE_HOME")
		}
		dir = filepath.Join(env["HOME"], ".cache") // Also on macOS, as uv has it.
	}
	return filepath.Join(dir, "terraform-provider-ansible"), nil
}

// Install returns the directory of the ansible-* programs. It installs them unless an earlier run, or one that is
// running now, has. An installation that is there takes neither uv nor the network.
func (in Installer) Install(ctx context.Context, wanted Requirements) (binDir string, err error) {
	cacheDir, err := CacheDir(in.Env)
	if err != nil {
		return "", err
	}
	python := cmp.Or(in.Env["UV_PYTHON"], wanted.pythons())
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", platform, python, wanted.packages()))
	home := filepath.Join(cacheDir, fmt.Sprintf("%s-%x", cleanVersion(wanted.Version), key[:6]))
	if binDir := installed(home); binDir != "" {
		return binDir, nil
	}

	unlock, err := in.lock(ctx, home)
	if err != nil {
		return "", err
	}
	defer unlock()
	if binDir := installed(home); binDir != "" {
		return binDir, nil
	}
	program, err := in.program(ctx, cacheDir)
	if err != nil {
		return "", err
	}

	// Each try has a new directory, since the uv of a provider that was killed may still be writing to an earlier one.
	_ = os.RemoveAll(home) // What is left only takes space.
	if err := os.MkdirAll(home, 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(home, "")
	if err != nil {
		return "", err
	}
	in.Report("installing ansible-core " + cleanVersion(wanted.Version))
	if err := in.run(ctx, program, dir, python, wanted); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return filepath.Join(dir, programsDir), writeReceipt(dir)
}

// lock waits until no other run, in any process, is installing path.
func (in Installer) lock(ctx context.Context, path string) (unlock func(), err error) {
	lock, free := flock.New(path+".lock"), false
	if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
		free, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot install Ansible: %w; "+
			"set HOME or XDG_CACHE_HOME to a directory that can be written", err)
	}
	if !free {
		in.Report("waiting for another run to install Ansible")
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	return func() { _ = lock.Close() }, nil // The end of the process releases it too.
}

// run installs into dir. Unlike `uv pip`, `uv tool` ignores a Python project or an active environment around it.
func (in Installer) run(ctx context.Context, program, dir, python string, wanted Requirements) error {
	cmd := exec.CommandContext(ctx, program, "tool", "install", "--color=never", wanted.core(),
		// Its newest release has no wheel for some platforms, such as an Intel Mac. uv then takes an earlier one.
		"--no-build-package=cryptography")
	if packages := wanted.packages(); packages != "" {
		// Not as arguments, since a URL may hold a password.
		cmd.Args = append(cmd.Args, "--with-requirements=-")
		cmd.Stdin = strings.NewReader(packages)
	}
	links := filepath.Join(dir, "links")
	cmd.Dir = in.Dir
	cmd.Env = in.Env.With(job.Env{
		"UV_PYTHON": python, "UV_TOOL_DIR": dir, "UV_TOOL_BIN_DIR": links, "GIT_TERMINAL_PROMPT": "0",
		"PATH": in.Env["PATH"] + ":" + links, // Or uv would advise the user to add it.
	}).List()
	// With no terminal nothing can prompt, and a build that uv started ends with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, farEnd := io.Pipe()
	cmd.Stdout = farEnd
	cmd.Stderr = farEnd
	cmd.WaitDelay = time.Second

	var err error
	go func() {
		err = cmd.Run()
		_ = farEnd.Close() // It never fails.
	}()
	reason := in.follow(output)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("uv could not install ansible-core %s (%w):\n%s", cleanVersion(wanted.Version), err, reason)
}

// follow reports uv's steps as they come, and returns the end of its output.
func (in Installer) follow(output io.Reader) string {
	var last []string
	for reader := bufio.NewReader(output); ; {
		line, err := reader.ReadString('\n')
		line = strings.TrimRight(line, "\r\n")
		switch word, _, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "":
		case "Downloading", "Downloaded", "Resolved", "Building", "Built", "Prepared", "Installed":
			line, _, _ = strings.Cut(strings.TrimSpace(line), ": ") // The names of all the programs follow.
			in.Report("uv: " + line)
		default:
			last = append(last[max(0, len(last)+1-reasonLines):], line)
		}
		if err != nil {
			return strings.Join(last, "\n")
		}
	}
}
