package lab

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// MachineUser logs in to a machine with the lab's key, and may use sudo without a password. Root can log in too.
const MachineUser = "deploy"

//go:embed machine.sh
var bootScript string

// shutdownScript stands in for the init system's shutdown. The machine then boots again, whatever the arguments.
const shutdownScript = `#!/bin/sh
setsid --fork sh -c 'sleep 1; xargs kill </run/machine.pid' </dev/null >/dev/null 2>&1
`

// Machine is a whole Debian host with its own files, accounts and processes, which tasks may change freely.
// It has PAM, sudo, apt and init scripts, but no systemd, and it shares this machine's kernel and network.
type Machine struct {
	Address string
	Port    int
	// HostKey is the public key that the machine presents.
	HostKey string

	system, dir string
}

// AddMachine boots a machine from system, a directory that debootstrap made and that stays unchanged. It needs root.
func (l *Lab) AddMachine(system string) (*Machine, error) {
	system, err := filepath.Abs(system)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(system); err != nil {
		return nil, fmt.Errorf("%w: `scripts/tools rootfs` makes it", err)
	}
	m := &Machine{Address: loopbackAddress(), system: system}
	if m.dir, err = os.MkdirTemp(l.Dir, "machine-"); err != nil {
		return nil, err
	}
	if m.Port, err = freePort(); err != nil {
		return nil, err
	}
	if err := m.writeFiles(l.Key.Public); err != nil {
		return nil, err
	}

	ctx, stop := context.WithCancel(context.Background())
	running, err := m.boot(ctx)
	if err != nil {
		stop()
		return nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- m.bootAfterEachShutdown(ctx, running) }()
	l.onClose(func() error {
		stop()
		return <-ended
	})
	return m, nil
}

// ChangedFile is where a file of the machine can be read once the machine has made or changed it.
func (m *Machine) ChangedFile(path string) string { return filepath.Join(m.dir, "upper", path) }

func (m *Machine) writeFiles(authorizedKey string) error {
	hostKey, err := NewKey()
	if err != nil {
		return err
	}
	m.HostKey = hostKey.Public
	listen := net.JoinHostPort(m.Address, strconv.Itoa(m.Port))
	errs := []error{os.Mkdir(filepath.Join(m.dir, "work"), 0o755), os.Mkdir(filepath.Join(m.dir, "root"), 0o755)}
	for _, file := range []struct {
		path, text string
		mode       os.FileMode
	}{
		{"/etc/hosts", "127.0.0.1 localhost machine\n", 0o644},
		{"/etc/ssh/lab_host_key", hostKey.Private, 0o600},
		{"/etc/ssh/sshd_config.d/lab.conf", "ListenAddress " + listen + "\nHostKey /etc/ssh/lab_host_key\n", 0o644},
		{"/etc/sudoers.d/lab", MachineUser + " ALL=(ALL:ALL) NOPASSWD: ALL\n", 0o440},
		{"/root/.ssh/authorized_keys", authorizedKey + "\n", 0o600},
		{"/usr/sbin/shutdown", shutdownScript, 0o755},
	} {
		path := m.ChangedFile(file.path)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(file.text), file.mode))
	}
	return errors.Join(errs...)
}

// boot returns once sshd has started. The machine ends with the context, or with this process.
func (m *Machine) boot(ctx context.Context) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, "unshare", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child",
		"sh", "-c", bootScript, "machine.sh", m.system, m.dir)
	log, err := os.Create(filepath.Join(m.dir, "boot.log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd.Stderr = log
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	cmd.Cancel, cmd.WaitDelay = stdin.Close, 30*time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		err = cmd.Wait()
		text, _ := os.ReadFile(log.Name()) // It only adds to the error.
		return nil, fmt.Errorf("the machine did not boot: %w: %s", err, text)
	}
	return cmd, nil
}

func (m *Machine) bootAfterEachShutdown(ctx context.Context, running *exec.Cmd) (err error) {
	for err == nil {
		_ = running.Wait() // A shutdown ends it with a signal.
		running, err = m.boot(ctx)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}
