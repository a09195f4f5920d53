package lab

import (
	"bufio"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestDelay_holdsBackWhatTheHostSends(t *testing.T) {
	l, err := New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	h, err := l.Add("far", Options{})
	if err != nil {
		t.Fatal(err)
	}
	port, err := l.Delay(h, 400*time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	start := time.Now()
	conn, err := net.Dial("tcp", net.JoinHostPort(h.Address, strconv.Itoa(port)))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	banner, err := bufio.NewReader(conn).ReadString('\n')
	if took := time.Since(start); !strings.HasPrefix(banner, "SSH-2.0-") || took < 200*time.Millisecond {
		t.Errorf("got %q, %v after %v; want sshd's banner after half the round trip", banner, err, took)
	}
}
