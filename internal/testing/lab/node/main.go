// Command node stands in for a kubelet in the tests. It joins a cluster as its one node, runs the pods that are
// scheduled there with podman, and serves their exec and logs. It is a module of its own, so that Kubernetes's
// libraries stay out of the provider's.
//
// Usage: node SERVER CA_FILE TOKEN
package main

import (
	"context"
	"encoding/json"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

const nodeName = "stand-in"

type object = map[string]any

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	api, err := newClient(os.Args[1], os.Args[2], os.Args[3])
	if err == nil {
		err = serve(ctx, api)
	}
	if ctx.Err() == nil {
		log.Fatal(err)
	}
}

// serve runs pods until the context ends, and then removes their containers.
func serve(ctx context.Context, api client) error {
	server := httptest.NewTLSServer(streams())
	if err := register(ctx, api, server.Listener.Addr().(*net.TCPAddr).Port); err != nil {
		return err
	}
	watch, err := api.open(ctx, "GET", "/api/v1/pods?watch=1&resourceVersion=0&fieldSelector=spec.nodeName="+nodeName,
		nil)
	if err != nil {
		return err
	}
	defer watch.Close()

	var running sync.WaitGroup
	defer running.Wait()
	ctx, stopAll := context.WithCancel(ctx)
	defer stopAll()
	stops := map[string]context.CancelFunc{}
	for events := json.NewDecoder(watch); ; {
		var event struct {
			Type   string
			Object pod
		}
		if err := events.Decode(&event); err != nil {
			return err
		}
		p := event.Object
		if stops[p.Metadata.UID] == nil {
			podCtx, stop := context.WithCancel(ctx)
			stops[p.Metadata.UID] = stop
			running.Go(func() { p.run(podCtx, api) })
		}
		if event.Type == "DELETED" || p.Metadata.DeletionTimestamp != "" {
			stops[p.Metadata.UID]()
		}
	}
}

func register(ctx context.Context, api client, port int) error {
	return api.send(ctx, "POST", "/api/v1/nodes", object{
		"metadata": object{"name": nodeName, "labels": object{"kubernetes.io/os": "linux"}},
		"status": object{
			"capacity":        object{"cpu": "64", "memory": "64Gi", "pods": "110"},
			"conditions":      []object{{"type": "Ready", "status": "True"}},
			"addresses":       []object{{"type": "InternalIP", "address": "127.0.0.1"}},
			"daemonEndpoints": object{"kubeletEndpoint": object{"Port": port}},
		},
	})
}
