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

// serveSecrets takes the values that Ansible's processes decrypt, and passes them on to be masked.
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
		var values []string
		if json.NewDecoder(conn).Decode(&values) == nil {
			a.send(job.Event{Kind: job.Decrypted, Texts: values})
			_, _ = conn.Write([]byte("\n")) // The process fails if it gets no reply.
		}
	})
}
