package lab

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Options describe a host that is not a plain, running one on loopback.
type Options struct {
	// Address and Port default to a loopback address of the host's own and a free port.
	Address string
	Port    int
	// Namespace is the network namespace that the host runs in. It needs root.
	Namespace string
	// Accounts gives the host the accounts Admin, Sudoer and Guest. It needs root.
	Accounts bool
	// Config holds sshd_config lines, which take precedence over the lab's own.
	Config []string
	// SSHD is the server's program. It defaults to the one on PATH.
	SSHD string
	// Stopped leaves sshd down until Start.
	Stopped bool
}

// Host is one sshd. The hosts share this machine's files, so a session is told where it is:
// LAB_HOST holds the host's name, LAB_DIR and HOME its directory, and LAB_DIR/bin leads its PATH.
type Host struct {
	Options
	Name string
	// Dir is the host's own directory, which every account can write.
	Dir string
	// HostKey is the public key that the host presents.
	HostKey string

	etc    string
	sshd   *exec.Cmd
	exited chan struct{}
}

// Add makes a host, and starts it unless it is to stay stopped.
func (l *Lab) Add(name string, options Options) (*Host, error) {
	root, err := os.MkdirTemp(l.Dir, "host-")
	if err != nil {
		return nil, err
	}
	h := &Host{Options: options, Name: name, Dir: filepath.Join(root, "home"), etc: root}
	h.Address = cmp.Or(h.Address, loopbackAddress())
	if h.Port == 0 {
		if h.Port, err = freePort(); err != nil {
			return nil, err
		}
	}
	err = errors.Join(os.Chmod(root, 0o755), os.MkdirAll(filepath.Join(h.Dir, "bin"), 0o755), os.Chmod(h.Dir, 0o777),
		h.NewHostKey(), h.Authorize(l.Key.Public), os.WriteFile(h.file("sshd_config"), []byte(h.config()), 0o644))
	if err == nil && h.Accounts {
		err = h.writeAccounts()
	}
	if err != nil {
		return nil, err
	}
	l.onClose(h.Stop)
	if h.Stopped {
		return h, nil
	}
	return h, h.Start()
}

// Authorize replaces the host's authorized keys with these lines.
func (h *Host) Authorize(lines ...string) error {
	return os.WriteFile(h.file("authorized_keys"), []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

// NewHostKey gives the host another identity from its next start, as rebuilding a machine does.
func (h *Host) NewHostKey() error {
	key, err := NewKey()
	if err != nil {
		return err
	}
	h.HostKey = key.Public
	return os.WriteFile(h.file("host_key"), []byte(key.Private), 0o600)
}

// Start runs sshd and returns once it listens.
func (h *Host) Start() error {
	argv, err := h.command()
	if err != nil {
		return err
	}
	before := len(h.Log())
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	log, err := os.OpenFile(h.file("sshd.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	cmd.Stderr = log
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		return err
	}
	exited := make(chan struct{})
	h.sshd, h.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // sshd only ever ends by our signal, or with the cause in its log.
		close(exited)
	}()
	for timeout := time.After(30 * time.Second); !strings.Contains(h.Log()[before:], "Server listening"); {
		select {
		case <-exited:
			return fmt.Errorf("sshd of %s ended: %s", h.Name, h.Log()[before:])
		case <-timeout:
			return fmt.Errorf("sshd of %s is not listening: %s", h.Name, h.Log()[before:])
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// Stop kills sshd and its sessions, as pulling the plug does.
func (h *Host) Stop() error {
	if h.sshd == nil {
		return nil
	}
	err := h.Signal(syscall.SIGKILL)
	<-h.exited
	h.sshd = nil
	return err
}

// Signal sends a signal to sshd and to every process under it.
func (h *Host) Signal(signal syscall.Signal) error {
	all, err := process.Processes()
	if err != nil {
		return err
	}
	children := map[int32][]int32{}
	for _, p := range all {
		if parent, err := p.Ppid(); err == nil {
			children[parent] = append(children[parent], p.Pid)
		}
	}
	for queue := []int32{int32(h.sshd.Process.Pid)}; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		_ = syscall.Kill(int(queue[0]), signal) // It may have just ended.
	}
	return nil
}

// Log returns all that sshd has logged.
func (h *Host) Log() string {
	text, _ := os.ReadFile(h.file("sshd.log")) // There is none before the first start.
	return string(text)
}

// Logins counts the logins that the host has accepted.
func (h *Host) Logins() int {
	count := 0
	for lines := bufio.NewScanner(strings.NewReader(h.Log())); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "Accepted ") {
			count++
		}
	}
	return count
}

func (h *Host) file(name string) string { return filepath.Join(h.etc, name) }

func (h *Host) config() string {
	path := filepath.Join(h.Dir, "bin") + ":/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
	if _, err := os.Stat("/usr/bin/python3"); err != nil {
		path += ":" + os.Getenv("PATH")
	}
	return strings.Join(h.Config, "\n") + fmt.Sprintf(`
ListenAddress %s
HostKey %q
AuthorizedKeysFile %q
SetEnv %q %q %q %q
Subsystem sftp internal-sftp
PidFile none
StrictModes no
PermitRootLogin prohibit-password
PermitUserRC no
KbdInteractiveAuthentication no
MaxStartups 200
`, net.JoinHostPort(h.Address, strconv.Itoa(h.Port)), h.file("host_key"), h.file("authorized_keys"),
		"LAB_HOST="+h.Name, "LAB_DIR="+h.Dir, "HOME="+h.Dir, "PATH="+path)
}

func (h *Host) command() ([]string, error) {
	sshd, err := exec.LookPath(cmp.Or(h.SSHD, "sshd"))
	if err != nil {
		if sshd, err = exec.LookPath("/usr/sbin/sshd"); err != nil {
			return nil, errors.New("sshd is not on PATH: run `make tools`")
		}
	}
	if os.Geteuid() == 0 {
		// Run by root, sshd needs its privilege separation directory, whose place depends on the build.
		if err := errors.Join(os.MkdirAll("/run/sshd", 0o755), os.MkdirAll("/var/empty", 0o755)); err != nil {
			return nil, err
		}
	}
	argv := []string{sshd, "-D", "-e", "-f", h.file("sshd_config")}
	if h.Accounts {
		argv = h.withAccounts(argv)
	}
	if h.Namespace != "" {
		argv = append([]string{"ip", "netns", "exec", h.Namespace}, argv...)
	}
	return argv, nil
}

// NewestOpenSSH returns the directory of the ssh and sshd 9.8 or later that scripts/tools installs beside its bin.
func NewestOpenSSH() (string, error) {
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		dir := filepath.Join(bin, "../envs/openssh-newest/bin")
		if _, err := os.Stat(dir); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("OpenSSH 9.8 or later is not installed: run `make tools`")
}

// loopbackAddress keeps hosts apart even when two are given the same port. Only Linux routes all of 127/8.
func loopbackAddress() string {
	address := fmt.Sprintf("127.%d.%d.%d", 1+rand.IntN(254), rand.IntN(256), 1+rand.IntN(254))
	listener, err := net.Listen("tcp", address+":0")
	if err != nil || listener.Close() != nil {
		return "127.0.0.1"
	}
	return address
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
