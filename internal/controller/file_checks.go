package controller

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/unixsocket"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/send"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
)

// fileChecks holds each of Ansible's processes in a container at a use of a path, until the provider has said that a
// local run would do the same. Otherwise the run stops there, before a host can get anything else.
type fileChecks struct {
	*attempt
	// own holds the directories that exist only in the container.
	own []string
	// passed holds the checks that need not be made again.
	passed sync.Map

	scanning sync.Mutex
	strays   *send.Strays
}

// serveFileChecks does nothing on Terraform's machine.
func (a *attempt) serveFileChecks(
	ctx context.Context, dir string, manifest *ansible.FilesManifest,
) (stop func(), err error) {
	ctx, stop = context.WithCancel(ctx)
	if a.job.Transfer.Mounts == nil {
		return stop, nil
	}
	f := &fileChecks{attempt: a, own: []string{os.TempDir(), a.programs.Workspace.Dir}}
	f.strays = send.WatchStrays(a.job.Transfer, append(f.own, os.Getenv("HOME")+"/.ssh")...) // ssh learns keys there.
	manifest.FileCheckSocket = filepath.Join(dir, "files")
	return stop, unixsocket.Serve(ctx, manifest.FileCheckSocket, new(sync.WaitGroup), func(conn *net.UnixConn) {
		var check job.FileCheck
		if json.NewDecoder(conn).Decode(&check) != nil {
			return
		}
		if refusal := f.refusal(check); refusal != "" {
			a.send(event.Aborted{Message: refusal})
			a.stop(errAborted)
			return
		}
		_, _ = conn.Write([]byte("\n")) // The process ends if it gets no reply.
	})
}

func (f *fileChecks) refusal(check job.FileCheck) (refusal string) {
	if check.Use == job.CheckCommand {
		return f.refusalOfStrays()
	}
	if _, hasPassed := f.passed.Load(check); hasPassed || f.isPlain(check) {
		return ""
	}
	if err := f.stream.Ask(stream.FileCheckChannel, check, &refusal); err != nil {
		return "the provider could not be asked about " + check.Path + ": " + err.Error()
	}
	if refusal == "" {
		f.passed.Store(check, true)
	}
	return refusal
}

// isPlain spares the round trip for most checks: those of a path in a directory that is here as it is there.
func (f *fileChecks) isPlain(check job.FileCheck) bool {
	t := f.job.Transfer
	if paths.WithinAny(check.Path, f.own) {
		return true
	}
	if check.Use != job.CheckSought && check.Use != job.CheckListed {
		return false
	}
	differs := slices.ContainsFunc(t.LeftOut, func(leftOut string) bool {
		return paths.Within(check.Path, leftOut) || check.Use == job.CheckListed && filepath.Dir(leftOut) == check.Path
	})
	isAnsiblesOwn := !check.Plugin && paths.WithinAny(check.Path, paths.SystemDirs) &&
		!paths.WithinAny(check.Path, t.Mounts)
	return isAnsiblesOwn || !differs && paths.WithinAny(check.Path, t.Whole)
}

func (f *fileChecks) refusalOfStrays() string {
	f.scanning.Lock()
	defer f.scanning.Unlock()
	for _, path := range f.strays.Changed() {
		if refusal := f.refusal(job.FileCheck{Use: job.CheckWrite, Path: path}); refusal != "" {
			return refusal
		}
	}
	return ""
}
