// Package unixsocket serves the Unix sockets on which Ansible's processes and ssh reach the controller.
package unixsocket

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"
)

// Serve listens at path, and calls handle in a goroutine of running for each connection.
// When the context ends, the listener and the connections are closed.
func Serve(ctx context.Context, path string, running *sync.WaitGroup, handle func(*net.UnixConn)) error {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	running.Go(func() {
		for {
			conn, err := listener.AcceptUnix()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err != nil {
				time.Sleep(10 * time.Millisecond) // Out of file descriptors, until a task ends.
				continue
			}
			running.Go(func() {
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				defer conn.Close()
				handle(conn)
			})
		}
	})
	return nil
}
