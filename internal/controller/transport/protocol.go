package transport

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// maxRequest leaves room for the largest environment that a process can have.
const maxRequest = 4 << 20

// What the plugin asks of the broker, a line of JSON each. Every request gets one reply.
const (
	opPeek     = "peek"     // The notes of an idle session, which stays idle.
	opBorrow   = "borrow"   // An idle session.
	opOpen     = "open"     // A new session.
	opReturn   = "return"   // The borrowed session is between two exchanges again.
	opDiscard  = "discard"  // The borrowed session is of no more use.
	opReset    = "reset"    // No session to the host may be used again.
	opFallback = "fallback" // A command goes through plain ssh, until the client leaves.
)

type request struct {
	Op string `json:"op"`
	// Key stands for the ssh command line: sessions with the same key are interchangeable.
	Key string `json:"key"`
	// Host is the address and port that the command line leads to.
	Host string `json:"host"`

	// The command line, up to the host's name, is in bytes, since arguments and variables need not be UTF-8.
	Argv [][]byte `json:"argv"`
	Env  [][]byte `json:"env"`
	Dir  []byte   `json:"dir"`
	// Command starts the worker, which reads Input and then writes Greeting.
	Command  string `json:"command"`
	Input    string `json:"input"`
	Greeting string `json:"greeting"`
	// Timeout is the seconds that a new session has to greet.
	Timeout float64 `json:"timeout"`

	// Notes is what the plugin wants to remember about a session from one task to the next.
	Notes json.RawMessage `json:"notes"`
	// OtherUsers says that the returned session's worker has a process of an unprivileged become user.
	OtherUsers bool `json:"other_users"`
	// Module and Become say what the returned session ran.
	Module bool   `json:"module"`
	Become bool   `json:"become"`
	Reason string `json:"reason"`
}

func (r request) ssh() sshCommand {
	return sshCommand{argv: texts(r.Argv), env: texts(r.Env), dir: string(r.Dir)}
}

func texts(values [][]byte) []string {
	result := make([]string, len(values))
	for i, value := range values {
		result[i] = string(value)
	}
	return result
}

type reply struct {
	// Refused says why there is no session, and that opening one is of no use now.
	Refused string `json:"refused,omitempty"`
	// Busy says that the client should borrow instead, and so wait for a session.
	Busy  bool            `json:"busy,omitempty"`
	Notes json.RawMessage `json:"notes,omitempty"`
	// Idle is the seconds since the lent session was last used.
	Idle float64 `json:"idle,omitempty"`
	// Stderr is the end of what a discarded session's ssh wrote.
	Stderr string `json:"stderr,omitempty"`
}

type decoder struct{ lines *bufio.Scanner }

func newDecoder(r io.Reader) decoder {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxRequest)
	return decoder{lines}
}

// next returns the next request if it is complete enough to act on, and io.EOF after the last.
func (d decoder) next() (request, error) {
	if !d.lines.Scan() {
		if err := d.lines.Err(); err != nil {
			return request{}, err
		}
		return request{}, io.EOF
	}
	var r request
	if err := json.Unmarshal(d.lines.Bytes(), &r); err != nil {
		return request{}, err
	}
	switch {
	case !slices.Contains([]string{opPeek, opBorrow, opOpen, opReturn, opDiscard, opReset, opFallback}, r.Op):
		return request{}, fmt.Errorf("unknown operation %q", r.Op)
	case r.Op == opOpen && (len(r.Argv) == 0 || r.Timeout <= 0):
		return request{}, errors.New("open needs a command and a timeout")
	}
	return r, nil
}
