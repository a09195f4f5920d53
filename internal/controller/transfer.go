package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/observe"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/send"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/unixsocket"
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

func (a *attempt) receiveFiles() (*send.Received, error) {
	channel, err := a.stream.Open(job.SentFilesChannel)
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
	channel, err := a.stream.Open(job.WrittenFilesChannel)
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

// lookupReporter returns a function that sends the event LookedFor for the observer's notes, in a container.
func (a *attempt) lookupReporter() func(observe.Note) {
	sent := map[[3]string]bool{}
	return func(note observe.Note) {
		use := job.FileUse{
			Use: job.UseLookedAt, Path: note.Path, Digest: note.Kind, Pattern: note.Pattern, ByModule: note.Module,
		}
		if note.Use == "listed" && !use.Missing() {
			use.Use = job.UseListed
		} else if !use.Missing() || !slices.Contains([]string{"looked_at", "read", "listed"}, note.Use) {
			return
		}
		if key := [3]string{string(use.Use), use.Path, use.Pattern}; a.job.Transfer.Mounts != nil && !sent[key] {
			sent[key] = true
			a.send(job.Event{Kind: job.LookedFor, Files: []job.FileUse{use}})
		}
	}
}

// forwardAgent points SSH_AUTH_SOCK at a socket that leads to the agent on Terraform's machine.
func (a *attempt) forwardAgent(ctx context.Context) (stop func(), err error) {
	ctx, stop = context.WithCancel(ctx)
	socket := a.programs.Workspace.Path("agent")
	a.programs.Env["SSH_AUTH_SOCK"] = socket
	return stop, unixsocket.Serve(ctx, socket, new(sync.WaitGroup), func(conn *net.UnixConn) {
		if channel, err := a.stream.Open(job.AgentChannel); err == nil {
			defer channel.Close()
			job.Join(conn, channel.Bytes(false))
		}
	})
}
