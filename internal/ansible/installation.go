// Package ansible runs the ansible-* programs: their commands, environment, processes and events,
// and the Python plugins that we load into them.
package ansible

import (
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

	"github.com/hashicorp/go-version"
)

// MinimumVersion is the oldest ansible-core that the plugins support.
const MinimumVersion = "2.14"

const installHint = "Install ansible-core " + MinimumVersion + " or later (for example with `pipx install ansible-core`), " +
	"or set the provider's ansible_bin_dir to the folder that holds it"

// Installation is where the ansible-* programs are.
type Installation struct {
	// BinDir is their folder. Empty means PATH.
	BinDir string
	// Playbook replaces ansible-playbook with a program of another name or place.
	Playbook string
}

// Find returns the absolute path of a program, such as "ansible-galaxy".
func (in Installation) Find(program string) (string, error) {
	name, where := program, "on PATH"
	if program == "ansible-playbook" && in.Playbook != "" {
		name, program = in.Playbook, in.Playbook
	}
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
	// checking makes the resources of one plan share one start of Python.
	checking sync.Mutex
)

// Check makes sure that ansible-playbook is there, starts, and is new enough.
// Starting it takes half a second, so a file in cacheDir remembers each program that passed.
func (in Installation) Check(ctx context.Context, env Env, cacheDir string) error {
	path, err := in.Find("ansible-playbook")
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	checking.Lock()
	defer checking.Unlock()
	identity := sha256.Sum256(fmt.Append(nil, path, info.Size(), info.ModTime().UnixNano(), MinimumVersion))
	passed := filepath.Join(cacheDir, fmt.Sprintf("ansible-%x", identity[:8]))
	if _, err := os.Stat(passed); err == nil {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	// The caller's home and configuration have no bearing on the version, and may be unusable.
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	cmd.Env = env.With(Env{"LC_ALL": utf8Locale, "ANSIBLE_LOCAL_TEMP": tempRoot(), "ANSIBLE_CONFIG": "/dev/null/none.cfg"}).List()
	out, err := cmd.CombinedOutput()
	match := versionPattern.FindSubmatch(out)
	if match == nil {
		return fmt.Errorf("`%s --version` did not give a version (%v): %s. %s", path, err, LastError(strings.Split(string(out), "\n")), installHint)
	}
	if err := CheckVersion(string(match[1])); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if os.MkdirAll(cacheDir, 0o755) == nil {
		_ = os.WriteFile(passed, match[1], 0o644) // Without it, the next check is only slower.
	}
	return nil
}

// CheckVersion refuses a version of ansible-core that is too old.
func CheckVersion(found string) error {
	parsed, err := version.NewVersion(regexp.MustCompile(`^[\d.]*\d`).FindString(found))
	if err != nil || parsed.LessThan(version.Must(version.NewVersion(MinimumVersion))) {
		return fmt.Errorf("version %s is too old. %s", found, installHint)
	}
	return nil
}
