package job

import (
	"bufio"
	"io"
)

// The channels that a controller opens when it does not share Terraform's files.
const (
	// SentFilesChannel carries the job's files to the controller, before Ansible starts.
	SentFilesChannel = "sent files"
	// WrittenFilesChannel carries back what the run changed, and then the other way why that could not be kept,
	// or "".
	WrittenFilesChannel = "written files"
	// AgentChannel is one connection to the user's ssh agent.
	AgentChannel = "agent"
)

// LookedFor is an event that holds, in Files, a path that was missing or a directory that was listed. A controller in a
// container sends it at once, so that a run which lacks a file stops before it goes on without it.
const LookedFor Kind = "looked_for"

// LoadedName is the argv[0] of a controller's program that a dynamic loader starts. The real one follows it.
const LoadedName = "loaded"

// Transfer is the part of a job for a controller in a container. It is zero for one on Terraform's machine.
type Transfer struct {
	// Mounts are the directories, empty at first, that take the job's files.
	Mounts []string
	// Program starts the controller's own program again.
	Program string
	// Agent says that the provider answers AgentChannel.
	Agent bool
}

// Bytes returns the channel as a plain byte stream. The side that accepted the channel says so, since it has read
// ahead of the channel's name.
func (c *Channel) Bytes(accepted bool) io.ReadWriter {
	if !accepted {
		return c.conn
	}
	rest := bufio.NewReader(io.MultiReader(c.decoder.Buffered(), c.conn))
	_, _ = rest.Discard(len("\n")) // A broken stream shows at the next read.
	return struct {
		io.Reader
		io.Writer
	}{rest, c.conn}
}

// Join copies between a socket and a channel's bytes until either ends, and then closes the socket.
func Join(socket io.ReadWriteCloser, channel io.ReadWriter) {
	go func() {
		_, _ = io.Copy(socket, channel) // A failure shows to those who talk, as the end of their connection.
		_ = socket.Close()
	}()
	_, _ = io.Copy(channel, socket)
	_ = socket.Close()
}
