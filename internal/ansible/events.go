package ansible

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// Kind is what an Event reports.
type Kind string

// The kinds of event, with the fields that each sets.
const (
	// Started sets Version, and Path to the configuration file.
	Started Kind = "started"
	// Inventory sets Hosts, those that the run may touch, and Groups.
	Inventory Kind = "inventory"
	// Play sets Name, Pattern and Hosts. A serial play starts once for each batch.
	Play Kind = "play"
	// Task says that a task starts on a host: Host, ID, Name and Path.
	Task Kind = "task"
	// Result ends a Task, and adds Action, Status, Message, Detail and the host's Counts so far.
	Result Kind = "result"
	// Note adds a Message or a Detail to a running Task.
	Note Kind = "note"
	// Diff adds a file's changes, in Detail, to a Task.
	Diff Kind = "diff"
	// Output is a value from set_stats: Name, Value, Aggregate, Hidden, and Host if it is per host.
	Output Kind = "output"
	// Recap ends a playbook: Totals, and the Hosts that reached its end.
	Recap Kind = "recap"
	// Error ends the run, for the reason in Message.
	Error Kind = "error"
	// Text is a line that Ansible printed, in Message.
	Text Kind = "text"
	// Wait says what Host is awaited for, in Message, or without one that the wait is over.
	Wait Kind = "wait"
)

// Event is one thing that happened in a run.
type Event struct {
	Kind            Kind
	Host            string
	ID, Name, Path  string
	Action, Status  string
	Message, Detail string
	Counts          Counts
	Totals          map[string]Counts
	Hosts, Groups   []string
	Pattern         string
	Version         string
	Value           any
	Aggregate       bool
	Hidden          bool
}

// Counts are a host's line in Ansible's recap.
type Counts struct {
	OK, Changed, Skipped, Failed, Unreachable, Rescued, Ignored int
}

// maxEventBytes is well over what the plugins send: they cut texts, and refuse large outputs.
const maxEventBytes = 32 << 20

// ReadEvents passes on each event. It stops at the first that is not sound.
func ReadEvents(r io.Reader, take func(Event)) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxEventBytes)
	for scanner.Scan() {
		var event Event
		decoder := json.NewDecoder(bytes.NewReader(scanner.Bytes()))
		decoder.UseNumber()
		if err := decoder.Decode(&event); err != nil {
			return fmt.Errorf("cannot read an event from Ansible: %w", err)
		}
		take(event)
	}
	if err := scanner.Err(); err == bufio.ErrTooLong {
		return fmt.Errorf("cannot read an event from Ansible: %w", err)
	}
	return nil
}
