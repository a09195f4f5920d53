package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/unixsocket"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/send"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
)

// ownArgs returns the program's arguments as they would be if no dynamic loader had been asked to start it.
func ownArgs(args []string) []string {
	if filepath.Base(args[0]) == job.LoadedName {
		return args[1:]
	}
	return args
}

// inContainer does work in a container: with the job's files, which it gets first, and sends back however work ends.
func (a *attempt) inContainer(ctx context.Context, work func(context.Context) error) error {
	if _, err := a.programs.Find("ansible-playbook"); err != nil {
		return errors.New("ansible-playbook was not found on the image's PATH; set controller.image to an image that " +
			"has ansible-core, such as an execution environment")
	}
	files, err := a.receiveFiles()
	if err != nil {
		return fmt.Errorf("the run's files could not be sent to the controller: %w", err)
	}
	a.programs.Places = a.programs.Places.With(a.job.Transfer.Home, a.job.Transfer.Project)
	if err := a.moveHome(); err != nil {
		return err
	}
	if a.job.Transfer.Agent {
		stopAgent, err := a.forwardAgent(ctx)
		if err != nil {
			return err
		}
		defer stopAgent()
	}
	err = work(ctx)
	// It takes precedence over failed hosts, since the others would count as finished.
	if sendErr := a.sendChanges(files); sendErr != nil {
		return errors.New(errors.Join(sendErr, err).Error())
	}
	return err
}

// moveHome makes ~ mean what it means on Terraform's machine. Ansible still finds the image's own content and
// configuration, and gets a home of its own that it can write even if the root is read-only.
func (a *attempt) moveHome() error {
	env, workspace := a.programs.Env, a.programs.Workspace
	imageHome := os.Getenv("HOME")
	if config := filepath.Join(imageHome, ".ansible.cfg"); env["ANSIBLE_CONFIG"] == "" && paths.Exists(config) {
		env["ANSIBLE_CONFIG"] = cmp.Or(a.job.Transfer.HomeConfig, config)
	}
	env["HOME"] = cmp.Or(a.job.Env["HOME"], a.job.Transfer.Home, imageHome)
	env["XDG_CACHE_HOME"] = cmp.Or(env["XDG_CACHE_HOME"], workspace.Path("user-cache"))
	if env["ANSIBLE_HOME"] != "" {
		return nil
	}
	env["ANSIBLE_HOME"] = workspace.Path("ansible-home")
	err := os.Mkdir(env["ANSIBLE_HOME"], 0o700)
	for _, name := range []string{"roles", "collections", "plugins"} {
		if content := filepath.Join(imageHome, ".ansible", name); paths.Exists(content) {
			err = errors.Join(err, os.Symlink(content, filepath.Join(env["ANSIBLE_HOME"], name)))
		}
	}
	return err
}

func (a *attempt) receiveFiles() (*send.Received, error) {
	channel, err := a.stream.Open(stream.SentFilesChannel)
	if err != nil {
		return nil, err
	}
	defer channel.Close()
	dirs := []string{a.job.Root, a.job.WorkingDir, cmp.Or(a.job.PlaybookDir, a.job.Root)}
	if a.job.RequirementsFile != "" {
		dirs = append(dirs, a.job.GalaxyDir)
	}
	return send.Receive(channel.Bytes(false), a.job.Transfer.Mounts, dirs...)
}

func (a *attempt) sendChanges(files *send.Received) error {
	channel, err := a.stream.Open(stream.WrittenFilesChannel)
	if err != nil {
		return err
	}
	defer channel.Close()
	if err := files.SendChanges(channel.Bytes(false)); err != nil {
		return err
	}
	var failure string
	if err := channel.Receive(&failure); err != nil || failure == "" {
		return err
	}
	return errors.New(failure)
}

// forwardAgent points SSH_AUTH_SOCK at a socket that leads to the agent on Terraform's machine.
func (a *attempt) forwardAgent(ctx context.Context) (stop func(), err error) {
	ctx, stop = context.WithCancel(ctx)
	socket := a.programs.Workspace.Path("agent")
	a.programs.Env["SSH_AUTH_SOCK"] = socket
	return stop, unixsocket.Serve(ctx, socket, new(sync.WaitGroup), func(conn *net.UnixConn) {
		if channel, err := a.stream.Open(stream.AgentChannel); err == nil {
			defer channel.Close()
			stream.Join(conn, channel.Bytes(false))
		}
	})
}
