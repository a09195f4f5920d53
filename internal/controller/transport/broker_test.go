package transport

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Shell scripts that stand in for the worker. Those that greet then tell their process id.
const (
	greets = `echo ready; echo $$; `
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

// fakeSSH answers -G with SETTINGS, notes -O stop in the file STOPPED, and runs any other argument.
const fakeSSH = `case $1 in -G) echo "$SETTINGS" ;; -O) touch "$STOPPED" ;; *) eval "$1" ;; esac`

func opening(host, script string) request {
	return withSettings(request{
		Op: opOpen, Key: host, Host: host, Timeout: 60, Dir: []byte("/"), Command: script, Greeting: "ready\n",
		Argv: [][]byte{[]byte("sh"), []byte("-c"), []byte(fakeSSH), []byte("ssh")},
	}, "controlpath /"+host+"\ncontrolpersist yes", "WORD=sent")
}

func withSettings(r request, settings, variable string) request {
	r.Env = [][]byte{[]byte("PATH=" + os.Getenv("PATH")), []byte("SETTINGS=" + settings), []byte(variable)}
	return r
}

// open returns the process id of a new session, which the client then has on loan.
func (c client) open(host, script string) int { return c.start(opening(host, script)) }

func (c client) start(r request) (pid int) {
	c.t.Helper()
	answer, session := c.ask(r)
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
	const script = `echo ready; echo "$WORD $(pwd) ${HOME-unset}"; cat >/dev/null`
	_, session := dial(t, startBroker(t)).ask(opening("a", script))
	if line, err := bufio.NewReader(session).ReadString('\n'); line != "sent / unset\n" {
		t.Errorf("got %q, %v; want the plugin's environment and directory alone", line, err)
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
	answer, session := second.ask(request{Op: opBorrow, Key: "a"})
	if session == nil || string(answer.Notes) != `{"home":"/root"}` {
		t.Fatalf("got %+v, %v; want the session with its notes", answer, session)
	}
	first.ask(request{Op: opFallback, Reason: "raw"})
	const want = "1 modules ran fast (1 with become) in 1 sessions; 1 commands fell back to ssh (raw: 1)"
	if got := b.Stats().String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBroker_tellsWhyASessionEnded(t *testing.T) {
	c := dial(t, startBroker(t))
	c.open("a", greets+`echo Broken pipe >&2`)
	if answer, _ := c.ask(request{Op: opDiscard}); answer.Stderr != "Broken pipe" {
		t.Errorf("got %+v, want ssh's last words", answer)
	}
}

func TestBroker_makesATaskWaitForABusyHost(t *testing.T) {
	b := startBroker(t)
	first := dial(t, b)
	first.open("a", polite)
	for range maxSessions - 1 {
		dial(t, b).open("a", polite)
	}
	late := dial(t, b)
	if answer, session := late.ask(opening("a", polite)); session != nil || !answer.Busy {
		t.Fatalf("got %+v, %v; want it to be busy", answer, session)
	}
	var returning sync.WaitGroup
	defer returning.Wait() // Its reply may come after the other's.
	returning.Go(func() {
		time.Sleep(100 * time.Millisecond)
		first.ask(request{Op: opReturn, Notes: []byte(`"first"`)})
	})
	if answer, session := late.ask(request{Op: opBorrow, Key: "a"}); session == nil ||
		string(answer.Notes) != `"first"` {
		t.Errorf("got %+v, %v; want the session that came back", answer, session)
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

func TestBroker_letsAnAbandonedSessionFinishUntilItCloses(t *testing.T) {
	b := startBroker(t)
	done := filepath.Join(t.TempDir(), "done")
	slow, endless := dial(t, b), dial(t, b)
	slowPID := slow.open("a", polite+"; sleep 1.2; head -c 1000000 /dev/zero && touch "+done)
	endlessPID := endless.open("a", frozen)
	_, _ = slow.conn.Close(), endless.conn.Close()
	awaitEnd(t, slowPID)
	if _, err := os.Stat(done); err != nil || !running(endlessPID) {
		t.Errorf("a session was cut short: %v", err)
	}
	if _, session := dial(t, b).ask(request{Op: opBorrow, Key: "a"}); session != nil {
		t.Error("an abandoned session was lent again")
	}
	b.Close()
	if running(endlessPID) {
		t.Error("an abandoned session outlived Close")
	}
}

func TestBroker_endsAnIdleLoginAfterControlPersist(t *testing.T) {
	b := startBroker(t)
	stopped := filepath.Join(t.TempDir(), "stopped")
	c, plain := dial(t, b), dial(t, b)
	pid := c.start(withSettings(opening("a", polite), "controlpath /a\ncontrolpersist 1", "STOPPED="+stopped))
	plain.ask(request{Op: opFallback, Key: "a"})
	c.ask(request{Op: opReturn})
	time.Sleep(1200 * time.Millisecond)
	if !running(pid) {
		t.Fatal("the session ended while plain ssh used the connection")
	}
	_ = plain.conn.Close()
	awaitEnd(t, pid)
	b.Close()
	if _, err := os.Stat(stopped); err != nil {
		t.Errorf("the connection was not stopped: %v", err)
	}
}

func TestControl_readsWhatSSHReports(t *testing.T) {
	const shared = "-o ControlPath=/a -o ControlMaster=auto "
	for options, want := range map[string]time.Duration{
		shared + "-o ControlPersist=2m":            2 * time.Minute,
		shared + "-o ControlPersist=yes":           forever,
		shared + "-o ControlPersist=0":             forever,
		shared + "-o ControlPersist=no":            0,
		shared:                                     0,
		"-o ControlPath=/a -o ControlPersist=5":    0,
		"-o ControlMaster=yes -o ControlPersist=5": 0,
	} {
		got, err := sshCommand{argv: strings.Fields("ssh -F /dev/null " + options + " host")}.control(t.Context())
		if got.persist != want || errors.Is(err, errNoPersist) != (want == 0) {
			t.Errorf("%s: got %v, %v; want %v", options, got.persist, err, want)
		}
	}
}

func TestBroker_opensNoMoreSessionsThanItsDescriptorsAllow(t *testing.T) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 90, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) }()
	c := dial(t, startBroker(t))
	answers := map[string]int{}
	for host := range 100 {
		answer, session := c.ask(opening(fmt.Sprint(host), polite))
		answers[answer.Refused]++
		if session != nil {
			_ = session.Close()
			c.ask(request{Op: opReturn})
		}
	}
	if answers[""] != 15 || answers[errFull.Error()] != 85 {
		t.Errorf("got %v, want 15 sessions and only the limit as a reason", answers)
	}
	if _, session := c.ask(request{Op: opBorrow, Key: "0"}); session == nil {
		t.Error("a full pool did not lend a session that it has")
	}
}

func TestBroker_endsABecomeUsersProcessBeforeAnotherLoginWorks(t *testing.T) {
	c := dial(t, startBroker(t))
	pid := c.open("a", polite)
	c.ask(request{Op: opReturn, OtherUsers: true})
	c.ask(request{Op: opBorrow, Key: "b", Host: "b"})
	c.ask(request{Op: opFallback, Key: "a", Host: "a"})
	if !running(pid) {
		t.Fatal("work on another host, or by the same login, ended the session")
	}
	c.ask(request{Op: opBorrow, Key: "root at a", Host: "a"})
	if running(pid) {
		t.Error("the session is still there")
	}
}
