package lab

import (
	"net"
	"strconv"
	"sync"
	"time"
)

// Delay returns a port on the host's address through which every round trip to the host takes that much longer.
// It relays the stream, so it needs no root, and it does not slow TCP's own handshake and acknowledgements.
func (l *Lab) Delay(h *Host, roundTrip time.Duration) (int, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(h.Address, "0"))
	if err != nil {
		return 0, err
	}
	l.onClose(listener.Close)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(near, net.JoinHostPort(h.Address, strconv.Itoa(h.Port)), roundTrip/2)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

func relay(near net.Conn, address string, delay time.Duration) {
	far, err := net.Dial("tcp", address)
	if err != nil {
		_ = near.Close()
		return
	}
	var directions sync.WaitGroup
	directions.Go(func() { copyLate(near, far, delay) })
	directions.Go(func() { copyLate(far, near, delay) })
	directions.Wait()
}

// copyLate keeps reading while it waits, so that the delay does not limit throughput. It closes to at the end.
func copyLate(to, from net.Conn, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan packet, 1024)
	go func() {
		defer close(underWay)
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			underWay <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(delay)}
		}
	}()
	for p := range underWay {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // If that end has gone, the other direction closes this one's source.
	}
	_ = to.Close()
}
