package controller

import (
	"fmt"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/transport"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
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
		a.send(event.LogLine{Line: fmt.Sprintf("transport: %v", broker.Stats())})
	}, nil
}
