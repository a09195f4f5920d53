package controller

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/unixsocket"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
)

// joinSlices connects slices.py to the provider, which keeps the slices of a run in step.
func (a *attempt) joinSlices(ctx context.Context, dir string, manifest *ansible.Manifest) (stop func(), err error) {
	manifest.Sliced = a.job.Sliced
	if !a.job.Sliced || !a.job.Purpose.Policy().RunsTasks {
		return func() {}, nil
	}
	stopFile := manifest.StopFile
	go func() {
		if a.stream.Ask(stream.HaltChannel, nil, new(bool)) == nil {
			_ = os.WriteFile(stopFile, nil, 0o600) // Without it, this slice stops at its next play.
		}
	}()

	ctx, stop = context.WithCancel(ctx)
	manifest.SlicesSocket = filepath.Join(dir, "slices")
	// Nothing waits for these connections: a request may be open until the stream ends.
	return stop, unixsocket.Serve(ctx, manifest.SlicesSocket, new(sync.WaitGroup), func(conn *net.UnixConn) {
		var runs bool
		if a.stream.Ask(stream.PlayChannel, nil, &runs) == nil {
			_ = json.NewEncoder(conn).Encode(runs) // Without a reply, slices.py ends the run.
		}
	})
}
