package controller

import (
	"context"
	"encoding/json"
	"net"
	"path/filepath"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/unixsocket"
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
		var event job.Event
		if json.NewDecoder(conn).Decode(&event) == nil {
			a.send(event)
			_, _ = conn.Write([]byte("\n")) // The process fails if it gets no reply.
		}
	})
}
