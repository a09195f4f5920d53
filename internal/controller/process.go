package controller

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/sshaccess"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
)

// KeepaliveFlag makes a controller stop its run when the provider falls silent.
const KeepaliveFlag = "-keepalive"

// init keeps main on the process's first thread, which adoptOrphans needs.
func init() {
	if filepath.Base(ownArgs(os.Args)[0]) == job.ControllerName {
		runtime.LockOSThread()
	}
}

// Main runs this program as a controller, or as one of ssh's helpers, if args[0] names one. Then it does not return.
// main calls it before anything else.
func Main(args []string) {
	args = ownArgs(args)
	name := filepath.Base(args[0])
	run := sshaccess.Helper(name)
	if name == job.ControllerName {
		run = serveStandardStreams
	}
	if run == nil {
		return
	}
	if err := run(args); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(255)
	}
	os.Exit(0)
}

var errSignaled = errors.New("the controller was ended by a signal")

func serveStandardStreams(args []string) error {
	// Without a handler, writing to a provider that has died would end this process before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	go func() { stop(fmt.Errorf("%w (%v)", errSignaled, <-signals)) }()

	// A read of standard input cannot be interrupted, and closing the stream must end one. A read of this pipe can.
	input, copied := io.Pipe()
	go func() {
		_, err := io.Copy(copied, os.Stdin)
		_ = copied.CloseWithError(err)
	}()
	link := stream.ControllerSide(struct {
		io.ReadCloser
		io.Writer
	}{input, os.Stdout}, slices.Contains(args, KeepaliveFlag))
	return adoptOrphans(func() error { return Serve(ctx, link) })
}
