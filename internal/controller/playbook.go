package controller

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

var errAborted = errors.New("the provider's plugins ended the run")

// runPlaybook starts what ansible-playbook talks to, and then runs it.
func (a *attempt) runPlaybook(ctx context.Context) (err error) {
	command, manifest, err := a.prepare(ctx)
	if err != nil {
		return err
	}
	if manifest.RequirementsDir, err = a.installRequirements(ctx); err != nil {
		return requirementsError{err}
	}
	sockets := a.programs.Workspace.Path("s")
	if err := os.Mkdir(sockets, 0o700); err != nil {
		return err
	}

	finishFiles, err := a.observeFiles(&manifest.FilesManifest)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(finishFiles(), err) }()

	stopFileChecks, err := a.serveFileChecks(ctx, sockets, &manifest.FilesManifest)
	if err != nil {
		return err
	}
	defer stopFileChecks()

	stopSecrets, err := a.serveSecrets(ctx, sockets, &manifest)
	if err != nil {
		return err
	}
	defer stopSecrets()

	access, err := a.startSSH(ctx, sockets, &manifest.SSHManifest)
	if err != nil {
		return err
	}
	defer access.Close()

	leaveSlices, err := a.joinSlices(ctx, sockets, &manifest)
	if err != nil {
		return err
	}
	defer leaveSlices()

	if !a.job.StockTransport {
		stopBroker, err := a.startBroker(sockets, &manifest)
		if err != nil {
			return err
		}
		defer stopBroker()
	}

	unreached := map[string]bool{}
	err = a.programs.Playbook(ctx, command, manifest, func(e event.Event) {
		switch e := e.(type) {
		case event.Aborted:
			a.send(event.Aborted{Message: a.named(e.Message)})
			// Ansible cannot be made to exit from every thread, and it would wait for its workers.
			a.stop(errAborted)
			return
		case event.TaskEnded:
			if e.Unreached != "" {
				unreached[e.Unreached] = true
			}
		}
		a.send(event.EditTask(e, func(task *event.Task) { task.Path = a.named(task.Path) }))
	})
	if a.job.OnUnreachable == job.SkipIfGone && ctx.Err() == nil {
		a.reportGone(access, unreached)
	}
	return err
}
