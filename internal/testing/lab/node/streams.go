package main

import (
	"context"
	"io"
	"net/http"
	"os/exec"
	"time"

	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"
)

// streams serves the two parts of a kubelet's API that kubectl exec and kubectl logs reach.
func streams() http.Handler {
	container := func(r *http.Request) string { return containerName(r.PathValue("namespace"), r.PathValue("pod")) }
	mux := http.NewServeMux()
	mux.HandleFunc("/exec/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		options, err := remotecommand.NewOptions(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		remotecommand.ServeExec(w, r, executor{}, "", "", container(r), r.Form["command"], options,
			time.Hour, time.Minute, remotecommand.SupportedStreamingProtocols)
	})
	mux.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		out, _ := podman("logs", container(r)) // Its error is in the output.
		_, _ = io.WriteString(w, out)
	})
	return mux
}

type executor struct{}

func (executor) ExecInContainer(ctx context.Context, _, _, container string, command []string,
	in io.Reader, out, errOut io.WriteCloser, _ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	cmd := exec.CommandContext(ctx, "podman",
		append([]string{"exec", "-i", "--detach-keys=", container}, command...)...)
	cmd.Stdout, cmd.Stderr = out, errOut
	// Not cmd.Stdin, with which Run would wait for the client to close its input.
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		defer input.Close()
		if in != nil {
			_, _ = io.Copy(input, in) // A broken stream ends the input too.
		}
	}()
	err = cmd.Run()
	if err == nil || cmd.ProcessState == nil {
		return err
	}
	return utilexec.CodeExitError{Err: err, Code: cmd.ProcessState.ExitCode()}
}
