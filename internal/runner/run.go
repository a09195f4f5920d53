package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/sshaccess"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/transport"
)

// Helper runs this program in one of its other roles, if args[0] names one, and then does not return.
// main calls it before anything else.
func Helper(args []string) {
	var err error
	switch filepath.Base(args[0]) {
	case ansible.GuardName:
		os.Exit(ansible.Guard(args[1:]))
	case sshaccess.AskpassName:
		err = sshaccess.Askpass(args)
	case sshaccess.ShimName:
		err = sshaccess.Shim(args)
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(255)
	}
	os.Exit(0)
}

// Check makes sure that Ansible is there and new enough.
func (r *Runner) Check(ctx context.Context, spec Spec) error {
	return r.installation(spec).Check(ctx, ansible.Inherited().With(r.Environment, spec.Environment), filepath.Join(r.DataDir, "checked"))
}

func (r *Runner) installation(spec Spec) ansible.Installation {
	return ansible.Installation{BinDir: r.Ansible.BinDir, Playbook: spec.Program}
}

// job is a run in progress.
type job struct {
	*Runner
	spec     Spec
	places   Places
	ssh      sshaccess.Settings
	session  ansible.Session
	reporter *report.Reporter
	pins     map[string]sshaccess.Pin
	// keyRefused says that a host presented a key that it should not have.
	keyRefused atomic.Bool
}

// Run runs a playbook. Whatever goes wrong is in the Result, with all that happened before it.
func (r *Runner) Run(ctx context.Context, spec Spec) Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.Stop, cancel)()
	if spec.Timeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, spec.Timeout)
		defer cancel()
	}
	started := time.Now()
	log, progress := report.OpenLog(r.LogDir, spec.Label()), spec.Progress
	if progress == nil {
		progress = r.Progress
	}
	j := &job{
		Runner: r, spec: spec, places: r.Locate(spec), ssh: spec.SSH.Over(r.SSH),
		reporter: report.NewReporter(spec.Label(), log, progress), pins: map[string]sshaccess.Pin{},
	}
	j.ssh.PrivateKeyFile, j.ssh.Bastion.PrivateKeyFile = r.Abs(j.ssh.PrivateKeyFile), r.Abs(j.ssh.Bastion.PrivateKeyFile)
	maps.Copy(j.pins, spec.Pins)
	j.reporter.Masker.Add(r.secrets(spec)...)
	j.reporter.Logf("%s: %s", spec.Occasion.Event, cmp.Or(spec.Reason, cmp.Or(spec.Playbook.Path, "playbook_content")))

	result := j.run(ctx)
	result.StartedAt, result.FinishedAt, result.LogFile, result.Pins = started, time.Now(), log.Path, j.pins
	if result.Failure != nil {
		j.reporter.Logf("%s\n%s", result.Failure.Summary, report.Indent(result.Failure.Cause, 4))
		result.Failure.LogFile = log.Path
	}
	result.Warnings = j.reporter.Close(result.outcome())
	return result
}

func (j *job) run(ctx context.Context) Result {
	missing := j.Missing(j.spec)
	if len(missing) > 0 {
		return j.judge(ctx, errors.Join(slices.Collect(maps.Values(missing))...))
	}
	workspace, err := ansible.NewWorkspace()
	if err != nil {
		return j.judge(ctx, err)
	}
	defer func() {
		if err := workspace.Close(); err != nil {
			j.reporter.Warn("The run's temporary folder could not be removed", fmt.Sprintf("%v. It may hold secrets: remove it yourself.", err))
		}
	}()
	j.session = ansible.Session{
		Installation: j.installation(j.spec), Workspace: workspace, Dir: j.places.WorkingDir, Env: j.environment(j.spec, j.places),
	}

	for attempt := 1; ; attempt++ {
		result := j.judge(ctx, j.attempt(ctx, attempt))
		if result.Accesses = j.session.Accesses(); !result.retryable || attempt > j.spec.Retries {
			return result
		}
		j.reporter.Event(ansible.Event{Kind: ansible.Note, Message: fmt.Sprintf("%s. Attempt %d of %d starts in %v",
			result.Failure.Summary, attempt+1, j.spec.Retries+1, j.spec.RetryDelay)})
		select {
		case <-time.After(j.spec.RetryDelay):
		case <-ctx.Done():
			result.Status = Interrupted
			return result
		}
	}
}

// attempt runs ansible-playbook once.
func (j *job) attempt(ctx context.Context, number int) error {
	command, manifest, err := j.command(ctx)
	if err != nil {
		return err
	}
	if j.spec.RequirementsFile != "" {
		manifest.RequirementsDir, err = j.session.Requirements(ctx, j.Abs(j.spec.RequirementsFile), j.GalaxyDir(), j.reporter.Event)
		if err != nil {
			return &requirementsError{err}
		}
	}
	dir := j.session.Workspace.Path(fmt.Sprint(number))
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}

	access, err := sshaccess.Start(ctx, j.accessConfig(dir, manifest.StopFile))
	if err != nil {
		return err
	}
	defer func() { maps.Copy(j.pins, access.Close()) }()
	manifest.AccessSocket, manifest.SSHShimDir, manifest.SSHShimHostEnv = access.Socket(), access.ShimDir(), sshaccess.ShimHostEnv

	if !j.StockTransport {
		broker, err := transport.Start(dir)
		if err != nil {
			return err
		}
		defer func() {
			broker.Close()
			j.reporter.Logf("transport: %v", broker.Stats())
		}()
		manifest.BrokerSocket, manifest.TransportModules = broker.Socket(), transport.Python
	}
	if j.spec.Forks == 0 && !slices.ContainsFunc(j.spec.ExtraArgs, ansible.SetsForks) {
		manifest.DefaultForks = transport.DefaultForks()
	}
	return j.session.Playbook(ctx, command, manifest, j.reporter.Event)
}

func (j *job) accessConfig(dir, stopFile string) sshaccess.Config {
	hosts := map[string]sshaccess.Host{}
	for _, host := range j.spec.Inventory.Hosts {
		hosts[host.Name] = sshaccess.Host{
			Address: host.Address, Port: host.Port, User: host.User,
			InstanceID: host.InstanceID, PrivateKey: host.PrivateKey, HostKey: host.HostKey,
		}
	}
	return sshaccess.Config{
		Settings: j.ssh, Hosts: hosts, Pins: j.pins, NoWait: j.spec.Lenient,
		Dir: dir, WorkingDir: j.places.WorkingDir, Env: j.session.Env,
		Waiting: func(host, what string) {
			j.reporter.Event(ansible.Event{Kind: ansible.Wait, Host: host, Message: what})
		},
		Warn:   j.reporter.Warn,
		Secret: func(password string) { j.reporter.Masker.Add(password) },
		HostKeyRefused: func() {
			if !j.spec.Lenient {
				j.keyRefused.Store(true)
				_ = os.WriteFile(stopFile, nil, 0o600) // Without it, only the other hosts go on.
			}
		},
	}
}
