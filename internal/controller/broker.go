package controller

import (
	"fmt"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/transport"
)

// startBroker turns the fast transport on, with its socket in dir.
func (a *attempt) startBroker(dir string, manifest *ansible.Manifest) (stop func(), err error) {
	broker, err := transport.Start(dir)
	if err != nil {
		return nil, err
	}
	manifest.BrokerSocket = broker.Socket()
	return func() {
		broker.Close()
		a.send(job.Event{Kind: job.Text, Message: fmt.Sprintf("transport: %v", broker.Stats())})
	}, nil
}
