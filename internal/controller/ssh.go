package controller

import (
	"context"
	"os"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/sshaccess"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
)

// startSSH starts answering the connection plugin's questions, on sockets in dir.
func (a *attempt) startSSH(ctx context.Context, dir string, manifest *ansible.SSHManifest) (*sshaccess.Access, error) {
	policy, stopFile := a.job.Purpose.Policy(), a.programs.Workspace.Path("stop")
	access, err := sshaccess.Start(ctx, sshaccess.Config{
		SSH: a.job.SSH, NoWait: !policy.WaitsForHosts, Dir: dir, WorkingDir: a.job.WorkingDir, Env: a.programs.Env,
		Program:    a.job.Transfer.Program,
		Warn:       a.warn,
		Waiting:    func(host, what string) { a.send(event.Waiting{Host: host, For: what}) },
		Secret:     func(password string) { a.send(event.Secret{Text: password}) },
		LoggedIn:   func(host string, pins []job.Pin) { a.send(event.LoggedIn{Host: host, Pins: pins}) },
		KeyChanged: func(host string) { a.send(event.KeyChanged{Host: host}) },
		HostKeyRefused: func() {
			a.send(event.KeyRefused{})
			if policy.StopsOnRefusedKey {
				_ = os.WriteFile(stopFile, nil, 0o600) // Without it, the other hosts go on, and the run still fails.
			}
		},
		Rejected: func(sentPassword bool) { a.send(event.LoginRejected{SentPassword: sentPassword}) },
		Abort: func(message string) {
			a.send(event.Aborted{Message: message})
			a.stop(errAborted)
		},
		Sign: func(request job.SignRequest) (reply job.SignReply, err error) {
			err = a.stream.Ask(stream.SignChannel, request, &reply)
			return reply, err
		},
	})
	if err != nil {
		return nil, err
	}
	*manifest = ansible.SSHManifest{
		StopFile: stopFile, AccessSocket: access.Socket(), SSHShimDir: access.ShimDir(),
		SSHShimTaskEnv: sshaccess.ShimTaskEnv, KeyFile: a.job.SSH.PrivateKeyFile,
	}
	return access, nil
}

// reportGone says of each host that a task could not reach whether it is gone.
func (a *attempt) reportGone(access *sshaccess.Access, unreached map[string]bool) {
	var probes sync.WaitGroup
	for host := range unreached {
		probes.Go(func() {
			if why := access.WhyNotGone(host); why != "" {
				a.send(event.NotGone{Host: host, Why: why})
			} else {
				a.send(event.Gone{Host: host})
			}
		})
	}
	probes.Wait()
}
