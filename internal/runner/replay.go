package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/launch"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/replay"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// replayDir returns the directory that TF_ANSIBLE_REPLAY names, or "".
func (r *Runner) replayDir() string { return r.Abs(strings.TrimSpace(os.Getenv(replay.Variable))) }

// ReplayNotWritten is the summary of a warning.
const ReplayNotWritten = "The replay could not be written"

// WantsReplay tells whether TF_ANSIBLE_REPLAY is set.
func (r *Runner) WantsReplay() bool { return r.replayDir() != "" }

// WriteReplay writes the replay of a run that does not take place.
func (r *Runner) WriteReplay(ctx context.Context, spec Spec) error {
	current := r.newRun(spec, new(report.Log), nil)
	defer current.reporter.Close("")
	j, err := current.job()
	if local, isLocal := r.Launcher.(launch.OnThisMachine); isLocal && err == nil {
		j, err = local.Prepare(ctx, j, func(string) {})
	}
	if err != nil {
		return errors.New(current.reporter.Clean(err.Error()))
	}
	current.startReplay(j)
	return current.replay.err
}

// CheckReplayDir finds, before any run, a TF_ANSIBLE_REPLAY that cannot be used.
func (r *Runner) CheckReplayDir() error {
	if info, err := os.Stat(r.replayDir()); err == nil && !info.IsDir() {
		return fmt.Errorf("the environment variable %s names %s, which is not a directory; "+
			"name a directory, which need not exist yet, or unset it", replay.Variable, r.replayDir())
	}
	if strings.ContainsAny(r.replayDir(), ",:") {
		return fmt.Errorf("the environment variable %s names %s, and Ansible would split that path at its comma or "+
			"colon; name a directory without one", replay.Variable, r.replayDir())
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
	name = strings.NewReplacer("/", "_", ",", "_", ":", "_").Replace(report.Shorten(name, 100, 2))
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
		r.replay.job.Inventory.OnlyHosts = r.spec.OnlyHosts
		r.replay.job.Inventory.SkipHosts = r.spec.SkipHosts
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
	// Only a resource has a state that a plan can write the replay from.
	verb := "plan"
	if event := r.spec.TerraformRun.Event; event != EventCreate && event != EventUpdate {
		verb = "run it again"
	}
	advice := "To debug this with plain ansible-playbook, " + verb + " with " + replay.Variable + " set to a directory."
	if r.replay.dir != "" {
		r.writeReplay()
		command := []string{r.reporter.Clean(filepath.Join(r.replay.dir, replay.Script))}
		if len(result.Failures) > 0 {
			command = append(command, "--start-at-task", result.Failures[0].Task)
		}
		advice = replay.Variable + " has saved this run. To debug it with plain ansible-playbook:\n  " +
			replay.CommandLine(command)
	}
	if r.replay.err != nil {
		r.reporter.Warn(ReplayNotWritten,
			fmt.Sprintf("%v. Set %s to another directory.", r.replay.err, replay.Variable))
	} else if result.Failure != nil && !result.Stopped {
		result.Failure.Cause += "\n\n" + advice
	}
}
