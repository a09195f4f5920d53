// Package controller does one attempt at a run, on the machine where Ansible is: the workspace, Galaxy, Ansible, ssh
// and the broker. It is a process of its own, so that it can stop Ansible and clean up even when the provider is
// killed.
package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
)

var errStopped = errors.New("the provider stopped the run")

// Serve takes one job from the stream, runs it, and sends its events.
// The end of the stream or of the context stops the job. Serve returns once it has cleaned up and the stream has ended.
func Serve(ctx context.Context, link *stream.Stream) error {
	channel, err := link.Accept()
	if err != nil {
		return err
	}
	a := &attempt{stream: link, channel: channel, names: map[string]string{}}
	if err := channel.Receive(&a.job); err != nil {
		return err
	}
	ctx, a.stop = context.WithCancelCause(ctx)
	defer a.stop(nil)
	closed := make(chan struct{})
	go func() {
		for channel.Receive(&stream.Stop{}) == nil {
			a.stop(errStopped)
		}
		a.stop(errStopped)
		close(closed)
	}()

	a.send(a.ending(a.run(ctx)))
	// A container's engine may drop the last output of a process that exits first.
	<-closed
	return nil
}

// attempt is a job in progress.
type attempt struct {
	job      job.Job
	stream   *stream.Stream
	channel  *stream.Channel
	stop     context.CancelCauseFunc
	programs ansible.Programs
	// names holds, by path, what users know each file in the workspace as.
	names map[string]string
}

func (a *attempt) send(e event.Event) {
	if a.channel.SendEvent(e) != nil {
		a.stop(errStopped)
	}
}

func (a *attempt) warn(summary, detail string) {
	a.send(event.Warning{Summary: summary, Detail: detail})
}

func (a *attempt) run(ctx context.Context) error {
	workspace, err := ansible.NewWorkspace()
	if err != nil {
		return err
	}
	defer func() {
		if err := workspace.Close(); err != nil {
			a.warn("The run's temporary directory could not be removed",
				fmt.Sprintf("%v. It may hold secrets: remove it yourself.", err))
		}
	}()
	a.programs = ansible.Programs{
		Installation: ansible.InstallationOf(a.job), Workspace: workspace, Dir: a.job.WorkingDir, Env: a.environment(),
		CacheDir: cmp.Or(a.job.CacheDir, workspace.Path("cache")),
		Places:   paths.Find(a.job.Root, cmp.Or(a.job.PlaybookDir, a.job.WorkingDir), a.job.WorkingDir),
	}
	if a.job.Transfer.Mounts != nil {
		return a.inContainer(ctx, a.work)
	}
	return a.work(ctx)
}

func (a *attempt) work(ctx context.Context) error {
	if a.job.Purpose == job.Decrypt {
		return a.decrypt(ctx)
	}
	return a.runPlaybook(ctx)
}

func (a *attempt) environment() job.Env {
	env := job.ParseEnv(os.Environ()).With(a.job.Env, job.Env{"PWD": a.job.WorkingDir})
	// Named outright, the file also applies in a world-writable directory, as under WSL.
	if env["ANSIBLE_CONFIG"] == "" && a.job.DefaultConfig != "" {
		env["ANSIBLE_CONFIG"] = a.job.DefaultConfig
	}
	return env
}

type requirementsError struct{ error }

func (e requirementsError) Unwrap() error { return e.error }

func (a *attempt) ending(err error) event.End {
	if err == nil {
		return event.End{}
	}
	exit, exited := errors.AsType[*ansible.ExitError](err)
	_, inRequirements := errors.AsType[requirementsError](err)
	return event.End{
		Error:          a.named(err.Error()),
		InRequirements: inRequirements,
		Signaled:       exited && exit.Signaled() || errors.Is(err, errSignaled),
		HostsFailed:    exited && exit.HostsFailed(),
	}
}

// named replaces the paths of generated files with the attributes that they come from.
func (a *attempt) named(text string) string {
	for path, name := range a.names {
		text = strings.ReplaceAll(text, path, name)
	}
	return text
}
