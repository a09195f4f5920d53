package sshaccess

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"path/filepath"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const socketName = "access"

// question is one message on the socket. One of its fields is set. access.py and the helper programs send them.
type question struct {
	Connect   *connectRequest   `json:"connect,omitempty"`
	Rsync     *rsyncRequest     `json:"rsync,omitempty"`
	Askpass   *askpassRequest   `json:"askpass,omitempty"`
	OtherSSH  *otherSSHRequest  `json:"other_ssh,omitempty"`
	AwaitPort *portRequest      `json:"await_port,omitempty"`
	Delegates *delegatesRequest `json:"delegates,omitempty"`
	// Abort is the reason for which a fork of Ansible's ends the run.
	Abort string `json:"abort,omitempty"`
}

type reply struct {
	// Arguments and Env are for ssh, scp or sftp.
	Arguments []string `json:"arguments"`
	Env       job.Env  `json:"env"`
	Password  string   `json:"password,omitempty"`
	// Unreached says, by host, why each delegate is not gone.
	Unreached map[string]string `json:"unreached"`
	Error     string            `json:"error,omitempty"`
}

func (a *Access) serve(conn *net.UnixConn) {
	var q question
	if json.NewDecoder(conn).Decode(&q) != nil {
		return
	}
	// A task that reaches its own timeout hangs up, which ends the wait for its host.
	ctx, cancel := context.WithCancel(a.ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	r, err := a.reply(ctx, q)
	if err != nil {
		r = reply{Error: err.Error()}
	}
	_ = json.NewEncoder(conn).Encode(r) // Whoever asked may have been stopped.
}

func (a *Access) reply(ctx context.Context, q question) (reply, error) {
	switch {
	case q.Connect != nil && len(q.Connect.Command) > 0:
		return a.connect(ctx, *q.Connect)
	case q.Rsync != nil:
		return a.connectRsync(ctx, *q.Rsync)
	case q.Askpass != nil:
		return a.answerPrompt(*q.Askpass)
	case q.OtherSSH != nil:
		return reply{}, a.refuseOtherSSH(*q.OtherSSH)
	case q.Delegates != nil:
		return reply{Unreached: a.unreachedDelegates(*q.Delegates)}, nil
	case q.AwaitPort != nil:
		return reply{}, a.awaitPort(ctx, *q.AwaitPort)
	}
	return reply{}, a.abort(cmp.Or(q.Abort, "the connection plugin asked a question that is not known"))
}

// abort ends the run, and returns the error that keeps the task from going on until then.
func (a *Access) abort(message string) error {
	a.Abort(message)
	return errors.New(message)
}

// ask is the client of the socket, for a helper program that was started from shimDir.
func ask(shimDir string, q question) (r reply, err error) {
	conn, err := net.Dial("unix", filepath.Join(filepath.Dir(shimDir), socketName))
	if err != nil {
		return r, err
	}
	defer conn.Close()
	if err := json.NewEncoder(conn).Encode(q); err != nil {
		return r, err
	}
	if err := json.NewDecoder(conn).Decode(&r); err != nil {
		return r, err
	}
	if r.Error != "" {
		return r, errors.New(r.Error)
	}
	return r, nil
}
