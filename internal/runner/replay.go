package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/replay"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
)

// replayDir returns the directory that TF_ANSIBLE_REPLAY names, or "".
func (r *Runner) replayDir() string { return r.Abs(strings.TrimSpace(os.Getenv(replay.Variable))) }

// CheckReplayDir finds, before any run, a TF_ANSIBLE_REPLAY that cannot be used.
func (r *Runner) CheckReplayDir() error {
	if info, err := os.Stat(r.replayDir()); err == nil && !info.IsDir() {
		return fmt.Errorf("the environment variable %s names %s, which is not a directory; "+
			"name a directory, which need not exist yet, or unset it", replay.Variable, r.replayDir())
	}
	return nil
}

// replayState is what a run knows of its replay.
type replayState struct {
	started sync.Once
	// job is the job as its launcher completed it. It is nil until a controller has started.
	job *job.Job
	// dir is empty unless a replay was asked for.
	dir string
	err error
}

// takenReplayDirs keeps apart the runs of one apply that share a name, as the instances of one resource do.
var takenReplayDirs sync.Map

func takeReplayDir(parent, name string) string {
	name = strings.ReplaceAll(report.Shorten(name, 100, 2), "/", "_")
	if strings.Trim(name, ".") == "" {
		name = "_" + name
	}
	dir := filepath.Join(parent, name)
	for number := 2; ; number++ {
		if _, taken := takenReplayDirs.LoadOrStore(dir, true); !taken {
			return dir
		}
		dir = filepath.Join(parent, fmt.Sprint(name, "-", number))
	}
}

// startReplay writes the replay as soon as a controller runs the job, so that it is there even if the run never ends.
// The runs that only check something leave none.
func (r *run) startReplay(j job.Job) {
	if j.Purpose != job.Apply && j.Purpose != job.Teardown {
		return
	}
	r.replay.started.Do(func() {
		r.replay.job = &j
		// A slice's job is for some of the hosts, and the replay is for all.
		r.replay.job.Inventory.OnlyHosts, r.replay.job.Inventory.SkipHosts = r.spec.OnlyHosts, r.spec.SkipHosts
		if parent := r.runner.replayDir(); parent != "" {
			r.replay.dir = takeReplayDir(parent, r.spec.Label())
			r.writeReplay()
		}
	})
}

func (r *run) writeReplay() {
	j, ssh := *r.replay.job, r.spec.SSH.Over(r.runner.SSH)
	j.SSH.Pins = r.pins
	r.replay.err = replay.Write(r.replay.dir, replay.Run{
		Job: j, Declared: r.spec.Inventory, Secrets: &r.reporter.Secrets,
		KeyFile: r.runner.Abs(ssh.PrivateKeyFile), BastionKeyFile: r.runner.Abs(ssh.BastionLogin().PrivateKeyFile),
	})
}

// finishReplay writes the replay again, with the host keys and the secrets that the run has learnt.
// It also tells the reader of a failure how to replay it.
func (r *run) finishReplay(result *Result) {
	if r.replay.job == nil {
		return
	}
	advice := "To debug this with plain ansible-playbook, apply again with " + replay.Variable + " set to a directory."
	if r.replay.dir != "" {
		r.writeReplay()
		command := []string{r.reporter.Clean(filepath.Join(r.replay.dir, replay.Script))}
		if len(result.Failures) > 0 {
			command = append(command, "--start-at-task", result.Failures[0].Task)
		}
		advice = replay.Variable + " has saved this run. To debug it with plain ansible-playbook:\n  " + replay.CommandLine(command)
	}
	if r.replay.err != nil {
		r.reporter.Warn("The replay could not be written",
			fmt.Sprintf("%v. Set %s to another directory.", r.replay.err, replay.Variable))
	} else if result.Failure != nil && !result.Stopped {
		result.Failure.Cause += "\n\n" + advice
	}
}
