// Package stream carries a job and its events, and a controller's requests, over one byte stream.
package stream

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

// Stop asks the controller to end the attempt early. It still sends its last events.
type Stop struct{}

const (
	keepaliveInterval = 10 * time.Second
	// keepaliveTimeout is long, since a busy machine can be slow to answer.
	keepaliveTimeout = 40 * time.Second
)

// Stream carries channels over one byte stream.
type Stream struct{ session *yamux.Session }

// ProviderSide starts the provider's end of a byte stream. It closes the byte stream if the controller falls silent.
func ProviderSide(conn io.ReadWriteCloser) *Stream {
	session, _ := yamux.Client(conn, streamConfig(true)) // The configuration is valid.
	return &Stream{session}
}

// ControllerSide starts the controller's end. With keepalive, it closes the byte stream if the provider falls silent.
// A controller on Terraform's machine does without: its pipe closes for sure, and Ctrl-Z must not end its run.
func ControllerSide(conn io.ReadWriteCloser, keepalive bool) *Stream {
	session, _ := yamux.Server(conn, streamConfig(keepalive)) // The configuration is valid.
	return &Stream{session}
}

func streamConfig(keepalive bool) *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	config.StreamOpenTimeout = 0
	config.StreamCloseTimeout = 0
	config.EnableKeepAlive, config.KeepAliveInterval = keepalive, keepaliveInterval
	config.ConnectionWriteTimeout = keepaliveTimeout
	if !keepalive {
		config.ConnectionWriteTimeout = 365 * 24 * time.Hour
	}
	return config
}

// Open opens a channel, for the other side to Accept.
func (s *Stream) Open(name string) (*Channel, error) {
	conn, err := s.session.Open()
	if err != nil {
		return nil, err
	}
	channel := newChannel(conn)
	channel.Name = name
	return channel, channel.Send(name)
}

// Accept waits for a channel that the other side opens.
func (s *Stream) Accept() (*Channel, error) {
	conn, err := s.session.Accept()
	if err != nil {
		return nil, err
	}
	channel := newChannel(conn)
	return channel, channel.Receive(&channel.Name)
}

// Ask sends one request on a channel of its own, and waits for the reply.
func (s *Stream) Ask(name string, request, reply any) error {
	channel, err := s.Open(name)
	if err != nil {
		return err
	}
	defer channel.Close()
	if err := channel.Send(request); err != nil {
		return err
	}
	return channel.Receive(reply)
}

// Close ends every channel, and closes the byte stream.
func (s *Stream) Close() { _ = s.session.Close() } // It never fails.

// Channel carries JSON values both ways.
type Channel struct {
	Name    string
	conn    net.Conn
	decoder *json.Decoder

	sending sync.Mutex
	// sent and received count the events.
	sent, received int
}

func newChannel(conn net.Conn) *Channel {
	decoder := json.NewDecoder(conn)
	decoder.UseNumber()
	return &Channel{conn: conn, decoder: decoder}
}

// Send sends one value. It is safe for concurrent use.
func (c *Channel) Send(value any) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return json.NewEncoder(c.conn).Encode(value)
}

// SendEvent is Send for an event, which it numbers.
func (c *Channel) SendEvent(e event.Event) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.sent++
	envelope, err := event.Wrap(c.sent, e)
	if err != nil {
		return err
	}
	return json.NewEncoder(c.conn).Encode(envelope)
}

// ReceiveEvent waits for the next event. It fails if one was lost.
func (c *Channel) ReceiveEvent() (event.Event, error) {
	var envelope event.Envelope
	if err := c.Receive(&envelope); err != nil {
		return nil, err
	}
	c.received++
	return envelope.Open(c.received)
}

// Receive waits for one value.
func (c *Channel) Receive(value any) error {
	if err := c.decoder.Decode(value); err != nil {
		return fmt.Errorf("reading the channel %q: %w", c.Name, err)
	}
	return nil
}

// Close tells the other side that nothing more is sent.
func (c *Channel) Close() { _ = c.conn.Close() } // A stream that is broken shows on the other side.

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
