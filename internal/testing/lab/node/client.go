package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
)

// client makes the node's four kinds of request. client-go would take minutes to compile on a fresh machine.
type client struct {
	server, token string
	http          *http.Client
}

func newClient(server, caFile, token string) (client, error) {
	ca, err := os.ReadFile(caFile)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	return client{
		server, token, &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}},
	}, err
}

func (c client) open(ctx context.Context, method, path string, body object) (io.ReadCloser, error) {
	encoded, _ := json.Marshal(body) // It is plain data.
	request, err := http.NewRequestWithContext(ctx, method, c.server+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	if method == "PATCH" {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= 300 {
		defer response.Body.Close()
		reason, _ := io.ReadAll(response.Body) // The status is enough.
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reason)
	}
	return response.Body, nil
}

func (c client) send(ctx context.Context, method, path string, body object) error {
	reply, err := c.open(ctx, method, path, body)
	if err != nil {
		return err
	}
	return reply.Close()
}
