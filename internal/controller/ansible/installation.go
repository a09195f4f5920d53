// Package ansible runs the ansible-* programs: their commands, environment, processes and events,
// and the Python plugins that we load into them.
package ansible

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const installHint = "Install ansible-core " + OldestVersion + " or later (for example with `pipx install " +
	"ansible-core`), or set the provider's ansible_bin_dir to the directory that holds it. " +
	`Or set its ansible_version, such as "` + UsualVersion + `", and the provider installs Ansible itself`

// Installation is where the ansible-* programs are.
type Installation struct {
	// BinDir is their directory. Empty means PATH.
	BinDir string
	// Playbook replaces ansible-playbook with a program of another name, or at an absolute path.
	Playbook string
}

// InstallationOf returns the installation that a job names.
func InstallationOf(j job.Job) Installation {
	return Installation{BinDir: j.BinDir, Playbook: j.Program}
}

// Find returns the absolute path of a program, such as "ansible-galaxy".
func (in Installation) Find(program string) (string, error) {
	if program == "ansible-playbook" && in.Playbook != "" {
		program = in.Playbook
	} else if filepath.IsAbs(in.Playbook) {
		// A program in a virtual environment has the others beside it, and perhaps nowhere else.
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(in.Playbook), program)); err == nil {
			return path, nil
		}
	}
	name, where := program, "on PATH"
	if in.BinDir != "" && !strings.Contains(name, "/") {
		name, where = in.BinDir+"/"+name, "in "+in.BinDir
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s was not found %s. %s", program, where, installHint)
	}
	return filepath.Abs(path)
}

var (
	versionPattern = regexp.MustCompile(`(?m)^ansible\S* (?:\[core )?(\d+\.\d+[\w.]*)`)
	pythonScript   = regexp.MustCompile(`^#! ?/\S*/bin/python[\d.]*\s`)
	// checking makes the resources of one plan share one start of Python.
	checking sync.Mutex
)

// Check makes sure that ansible-playbook is there, starts, and is new enough. It starts it in the working directory,
// where a version manager such as pyenv picks the same Ansible as for the run.
// Starting it takes half a second, so a file in cacheDir remembers each program that passed, and where.
func (in Installation) Check(ctx context.Context, workingDir string, env job.Env, cacheDir string) error {
	path, err := in.Find("ansible-playbook")
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if _, err := os.Stat(workingDir); err != nil {
		return nil // Another resource may make the directory. The apply checks again.
	}
	if cacheDir == "" {
		if cacheDir, err = os.MkdirTemp(tempRoot(), "tf-ansible-check-"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(cacheDir) }()
	}
	checking.Lock()
	defer checking.Unlock()
	place := workingDir
	if namesItsPython(path) {
		place = "anywhere"
	}
	identity := sha256.Sum256(fmt.Appendln(nil, path, info.Size(), info.ModTime().UnixNano(), place, OldestVersion))
	passed := filepath.Join(cacheDir, fmt.Sprintf("ansible-%x", identity[:8]))
	if _, err := os.Stat(passed); err == nil {
		return nil
	}
	// The user's home and configuration have no bearing on the version, and may be unusable.
	// If these files cannot be written, the user's configuration applies and the next check is slower.
	noConfig := filepath.Join(cacheDir, "empty.cfg")
	_ = os.MkdirAll(cacheDir, 0o700)
	_ = os.WriteFile(noConfig, nil, 0o644)

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Dir, cmd.WaitDelay = workingDir, time.Second
	cmd.Env = env.With(job.Env{
		"LC_ALL": utf8Locale, "ANSIBLE_LOCAL_TEMP": tempRoot(), "ANSIBLE_CONFIG": noConfig, "PWD": workingDir,
	}).List()
	out, err := cmd.CombinedOutput()
	match := versionPattern.FindSubmatch(out)
	if match == nil {
		cause := LastError(strings.Split(string(out), "\n"))
		return fmt.Errorf("`%s --version` did not give a version (%v): %s. %s", path, err, cause, installHint)
	}
	if err := checkVersion(string(match[1])); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	_ = os.WriteFile(passed, match[1], 0o644)
	return nil
}

// namesItsPython tells whether a program is a script for one certain Python, as package managers write them.
func namesItsPython(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start, _ := bufio.NewReader(file).Peek(256) // A shorter file gives what it has.
	return pythonScript.Match(start)
}

// checkVersion refuses a version of ansible-core that is too old.
func checkVersion(found string) error {
	if IsTooOld(found) {
		return fmt.Errorf("version %s is too old. %s", found, installHint)
	}
	return nil
}
