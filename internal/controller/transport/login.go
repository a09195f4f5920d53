package transport

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// forever stands for ControlPersist=yes.
const forever = time.Duration(1<<63 - 1)

var errNoPersist = errors.New("ssh keeps no connection open without ControlMaster and ControlPersist")

// sshCommand is the plugin's ssh command line up to the host's name, with the surroundings to run it in.
type sshCommand struct {
	argv, env []string
	dir       string
}

func (c sshCommand) with(ctx context.Context, more ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.argv[0], slices.Concat(c.argv[1:], more)...)
	cmd.Env, cmd.Dir = c.env, c.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// The group includes a ProxyCommand.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A control master outlives ssh and may keep its standard error open.
	cmd.WaitDelay = 50 * time.Millisecond
	return cmd
}

// control is how ssh shares one connection among commands.
type control struct {
	path string
	// persist is how long the connection stays open without a command.
	persist time.Duration
}

// control asks ssh, since the settings may come from its configuration files.
//
// Where ssh logs in anew for each command, each task gets the user's groups and limits of that moment, and leaves no
// process behind. A worker would change that, so it is an error.
func (c sshCommand) control(ctx context.Context) (control, error) {
	out, err := c.with(ctx, "-G").Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return control{}, errNoConnection
	}
	settings := map[string]string{}
	for line := range strings.Lines(string(out)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		settings[name] = value
	}
	found := control{path: settings["controlpath"], persist: forever}
	if found.path == "" || settings["controlmaster"] == "false" || settings["controlpersist"] == "no" {
		return control{}, errNoPersist
	}
	if seconds, _ := strconv.Atoi(settings["controlpersist"]); seconds > 0 {
		found.persist = time.Duration(seconds) * time.Second
	}
	return found, nil
}

// login is all that is known about one ssh command line. The pool guards it.
type login struct {
	host    string
	ssh     sshCommand
	control control

	sessions []*session
	opening  int
	// waiting has a channel for each task that found every session busy.
	waiting []chan struct{}
	// users counts what would keep a plain connection open: sessions at work, and plain ssh commands.
	users     int
	idleSince time.Time
	expiry    *time.Timer

	failure  error
	failedAt time.Time
}

// refusal says why no further session may be opened now.
func (l *login) refusal() error {
	switch {
	case errors.Is(l.failure, errNoPersist), l.failure != nil && time.Since(l.failedAt) < retryAfter:
		return l.failure
	case len(l.sessions)+l.opening >= maxSessions:
		return errBusy
	}
	return nil
}

func (l *login) wakeWaiting() {
	for _, task := range l.waiting {
		close(task)
	}
	l.waiting = nil
}
