package provider

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// Serve answers Terraform until it is done. When stop ends, so does every run.
// With debug, it waits for a Terraform that is started by hand, and prints what that needs to find it.
func Serve(stop context.Context, version string, debug bool) error {
	var options []tf6server.ServeOpt
	if debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	return tf6server.Serve("registry.terraform.io/terraformprovideransible/ansible",
		func() tfprotov6.ProviderServer { return newServer(stop, version) }, options...)
}

func newServer(stop context.Context, version string) tfprotov6.ProviderServer {
	p := &ansibleProvider{version: version, shared: &shared{runner: &runner.Runner{Stop: stop}}}
	s := &server{withActions: providerserver.NewProtocol6(p)().(withActions)}
	s.bulky = bulkSchemas(&runResource{}, newInventoryResource())
	s.stopping, s.stop = context.WithCancel(stop)
	return s
}

//nolint:staticcheck // No other interface has the actions' methods.
type withActions = tfprotov6.ProviderServerWithActions

// server makes up for what the framework's server gets wrong about actions, and for its slowness with large values.
type server struct {
	withActions
	// bulky holds the types of the resources that can hold a large inventory: see bulk.go.
	bulky map[string]tftypes.Object
	// streaming is read-locked by each action that has events left to send.
	streaming sync.RWMutex
	stopping  context.Context
	stop      context.CancelFunc
}

// ValidateActionConfig lets write-only attributes through. The framework refuses them in every action, as if
// Terraform were too old for them, and they are the only way for an action to take an ephemeral value.
func (s *server) ValidateActionConfig(
	ctx context.Context, req *tfprotov6.ValidateActionConfigRequest,
) (*tfprotov6.ValidateActionConfigResponse, error) {
	resp, err := s.withActions.ValidateActionConfig(ctx, req)
	if resp != nil {
		resp.Diagnostics = slices.DeleteFunc(resp.Diagnostics, func(d *tfprotov6.Diagnostic) bool {
			return d.Summary == "WriteOnly Attribute Not Allowed"
		})
	}
	return resp, err
}

// InvokeAction takes an action's events to the end, even when nobody listens any more. Otherwise the action
// would block on its next progress line, and never clean up.
func (s *server) InvokeAction(
	ctx context.Context, req *tfprotov6.InvokeActionRequest,
) (*tfprotov6.InvokeActionServerStream, error) {
	stream, err := s.withActions.InvokeAction(ctx, req)
	if err != nil {
		return nil, err
	}
	return &tfprotov6.InvokeActionServerStream{Events: func(send func(tfprotov6.InvokeActionEvent) bool) {
		s.streaming.RLock()
		defer s.streaming.RUnlock()
		listening := true
		for event := range stream.Events {
			// Once interrupted, Terraform stops listening at a progress line, and crashes at the event after it.
			_, isProgress := event.Type.(tfprotov6.ProgressInvokeActionEventType)
			if !isProgress || s.stopping.Err() == nil {
				listening = listening && send(event)
			}
		}
	}}, nil
}

// StopProvider waits for the actions that it interrupts. Once it returns their events are dropped,
// and Terraform takes an action that ends without a word for a success.
func (s *server) StopProvider(
	ctx context.Context, req *tfprotov6.StopProviderRequest,
) (*tfprotov6.StopProviderResponse, error) {
	s.stop()
	resp, err := s.withActions.StopProvider(ctx, req)
	s.streaming.Lock()
	defer s.streaming.Unlock()
	return resp, err
}
