package controller

import (
	"context"
	"encoding/json"
	"net"
	"path/filepath"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/unixsocket"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

// serveSecrets takes the passwords that Ansible's processes come across and the values that they decrypt,
// and passes them on to be masked.
// A process waits for the reply, so that the provider knows a value before any event can hold it.
func (a *attempt) serveSecrets(ctx context.Context, dir string, manifest *ansible.Manifest) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	stop = func() {
		cancel()
		serving.Wait()
	}
	if a.job.NativeOutput {
		return stop, nil // Users of ansible_playbook read vaulted values from its output.
	}
	manifest.SecretsSocket = filepath.Join(dir, "secrets")
	return stop, unixsocket.Serve(ctx, manifest.SecretsSocket, &serving, func(conn *net.UnixConn) {
		var envelope event.Envelope
		if json.NewDecoder(conn).Decode(&envelope) != nil {
			return
		}
		if e, err := envelope.Open(0); err == nil {
			a.send(e)
			_, _ = conn.Write([]byte("\n")) // The process fails if it gets no reply.
		}
	})
}
