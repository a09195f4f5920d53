package transport

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Shell scripts that stand in for ssh. Those that greet then tell their process id.
const (
	greets = `echo terraform-ansible ready; echo $$; `
	polite = greets + `cat >/dev/null`
	frozen = greets + `exec sleep 600`
)

func startBroker(t *testing.T) *Broker {
	t.Helper()
	// Not t.TempDir: a socket's path must be short.
	dir, err := os.MkdirTemp("", "broker")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	b, err := Start(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

// client does what the connection plugin does.
type client struct {
	t    *testing.T
	conn *net.UnixConn
}

func dial(t *testing.T, b *Broker) client {
	t.Helper()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: b.Socket()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return client{t, conn}
}

// ask returns the reply, and the session if one was lent.
func (c client) ask(r request) (reply, *os.File) {
	c.t.Helper()
	if err := json.NewEncoder(c.conn).Encode(r); err != nil {
		c.t.Fatal(err)
	}
	line, control := make([]byte, 4096), make([]byte, 64)
	n, controlSize, _, _, err := c.conn.ReadMsgUnix(line, control)
	var answer reply
	if err := errors.Join(err, json.Unmarshal(line[:max(n, 0)], &answer)); err != nil {
		c.t.Fatal(err)
	}
	messages, _ := syscall.ParseSocketControlMessage(control[:controlSize])
	if len(messages) == 0 {
		return answer, nil
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		c.t.Fatal(err)
	}
	session := os.NewFile(uintptr(fds[0]), "session")
	c.t.Cleanup(func() { _ = session.Close() })
	return answer, session
}

func opening(host, script string) request {
	return request{
		Op: opOpen, Key: host, Host: host, Timeout: 60, Dir: []byte("/"),
		Argv: [][]byte{[]byte("sh"), []byte("-c"), []byte(script)},
		Env:  [][]byte{[]byte("PATH=" + os.Getenv("PATH")), []byte("WORD=sent")},
	}
}

// open returns the process id of a new session, which the client then has on loan.
func (c client) open(host, script string) (pid int) {
	c.t.Helper()
	answer, session := c.ask(opening(host, script))
	if session == nil {
		c.t.Fatalf("no session: %+v", answer)
	}
	if _, err := fmt.Fscanln(session, &pid); err != nil {
		c.t.Fatal(err)
	}
	return pid
}

func running(pid int) bool { return syscall.Kill(pid, 0) == nil }

func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); running(pid); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("process %d still runs", pid)
		}
	}
}

func TestBroker_startsSSHAsThePluginWouldHave(t *testing.T) {
	_, session := dial(t, startBroker(t)).ask(opening("a", `echo terraform-ansible ready; echo "$WORD $(pwd) ${HOME-unset}"; cat >/dev/null`))
	if line, err := bufio.NewReader(session).ReadString('\n'); line != "sent / unset\n" {
		t.Errorf("got %q, %v; want the plugin's environment and folder alone", line, err)
	}
}

func TestBroker_lendsASessionToOneClientAtATime(t *testing.T) {
	b := startBroker(t)
	first, second := dial(t, b), dial(t, b)
	first.open("a", polite)
	if _, session := second.ask(request{Op: opBorrow, Key: "a"}); session != nil {
		t.Fatal("a session on loan was lent again")
	}
	first.ask(request{Op: opReturn, Notes: json.RawMessage(`{"home":"/root"}`), Module: true, Become: true})
	if _, session := second.ask(request{Op: opBorrow, Key: "b"}); session != nil {
		t.Fatal("another login's session was lent")
	}
	if answer, session := second.ask(request{Op: opBorrow, Key: "a"}); session == nil || string(answer.Notes) != `{"home":"/root"}` {
		t.Fatalf("got %+v, %v; want the session with its notes", answer, session)
	}
	first.ask(request{Op: opFallback, Reason: "raw"})
	const want = "1 modules ran fast (1 with become) in 1 sessions; 1 commands fell back to ssh (raw: 1)"
	if got := b.Stats().String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBroker_endsASessionThatIsNotReturned(t *testing.T) {
	b := startBroker(t)
	c := dial(t, b)
	pid := c.open("a", frozen)
	_ = c.conn.Close()
	awaitEnd(t, pid)
	if _, session := dial(t, b).ask(request{Op: opBorrow, Key: "a"}); session != nil {
		t.Error("the abandoned session was lent again")
	}
}

func TestBroker_tellsWhyASessionEnded(t *testing.T) {
	c := dial(t, startBroker(t))
	c.open("a", greets+`echo Broken pipe >&2`)
	if answer, _ := c.ask(request{Op: opDiscard}); answer.Stderr != "Broken pipe" {
		t.Errorf("got %+v, want ssh's last words", answer)
	}
}

func TestBroker_refusesRatherThanQueues(t *testing.T) {
	b := startBroker(t)
	for range maxSessions {
		dial(t, b).open("a", polite)
	}
	if answer, session := dial(t, b).ask(opening("a", polite)); session != nil || answer.Refused != errBusy.Error() {
		t.Errorf("got %+v, %v; want %q", answer, session, errBusy)
	}
}

func TestBroker_leavesAloneAHostThatCannotRunAWorker(t *testing.T) {
	for script, want := range map[string]error{
		"exit 127":                errNoWorker,
		"echo Welcome; " + polite: errNoisyLogin,
		"cat >/dev/null":          errSilent,
	} {
		c := dial(t, startBroker(t))
		r := opening("a", script)
		if errors.Is(want, errSilent) {
			r.Timeout = 0.1
		}
		first, _ := c.ask(r)
		second, _ := c.ask(opening("a", polite))
		if first.Refused != want.Error() || second.Refused != want.Error() {
			t.Errorf("%s: refused with %q, then %q; want %q", script, first.Refused, second.Refused, want)
		}
		c.ask(request{Op: opReset, Host: "a"})
		c.open("a", polite)
	}
}

func TestBroker_triesAgainAHostThatWasDown(t *testing.T) {
	c := dial(t, startBroker(t))
	if answer, _ := c.ask(opening("a", "exit 255")); answer.Refused != errNoConnection.Error() {
		t.Errorf("got %+v, want %q", answer, errNoConnection)
	}
	c.open("a", polite)
}

func TestBroker_resetEndsOneHostsSessionsOnceTheyAreIdle(t *testing.T) {
	b := startBroker(t)
	busy, c := dial(t, b), dial(t, b)
	busyPID, idlePID := busy.open("a", polite), c.open("a", polite)
	c.ask(request{Op: opReturn})
	otherPID := c.open("b", polite)
	c.ask(request{Op: opReturn})

	c.ask(request{Op: opReset, Host: "a"})
	awaitEnd(t, idlePID)
	if !running(busyPID) || !running(otherPID) {
		t.Fatal("reset ended a session in use, or another host's")
	}
	busy.ask(request{Op: opReturn})
	awaitEnd(t, busyPID)
}

func TestBroker_closeEndsFrozenSessions(t *testing.T) {
	b := startBroker(t)
	idle := dial(t, b)
	pids := []int{idle.open("a", frozen), dial(t, b).open("b", frozen)}
	idle.ask(request{Op: opReturn})
	b.Close()
	for _, pid := range pids {
		if running(pid) {
			t.Errorf("process %d outlived Close", pid)
		}
	}
}

func TestPython_holdsOnlyTheControllersModules(t *testing.T) {
	names, err := fs.Glob(Python, "*")
	if err != nil || len(names) == 0 || names[0] != "fast.py" {
		t.Fatalf("got %v, %v; want fast.py and its parts", names, err)
	}
	for _, name := range names {
		if !strings.HasPrefix(name, "fast") {
			t.Errorf("%s could clash with another module of the package", name)
		}
	}
}
