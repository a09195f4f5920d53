package sshaccess

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// ShimTaskEnv holds an rsyncRequest without its Arguments, as JSON, during a synchronize task.
const ShimTaskEnv = "TF_ANSIBLE_SSH_TASK"

// rsyncRequest asks for the options of the ssh that a synchronize task starts.
type rsyncRequest struct {
	// Host is the task's host, and Address its ansible_host as far as the inventory tells.
	Host    string `json:"host"`
	Address string `json:"address"`
	Clock   string `json:"clock"`
	// CheckingOff says that Ansible's configuration turns host key checking off.
	CheckingOff bool     `json:"checking_off"`
	Arguments   []string `json:"arguments"`
}

// runShim becomes the real ssh. It never uses a control socket, and for rsync it adds the options of the task's host.
func runShim(args []string) error {
	path := filepath.SplitList(os.Getenv("PATH"))
	shimDir := ""
	path = slices.DeleteFunc(path, func(dir string) bool {
		if _, err := os.Lstat(filepath.Join(dir, askpassName)); err != nil {
			return false
		}
		shimDir = cmp.Or(shimDir, dir)
		return true
	})
	if err := os.Setenv("PATH", strings.Join(path, string(os.PathListSeparator))); err != nil {
		return err
	}
	program, err := exec.LookPath("ssh")
	if err != nil {
		return err
	}

	line := parseCommandLine(args[1:])
	r := reply{Arguments: line.options.arguments()}
	request := rsyncRequest{Arguments: args[1:]}
	if json.Unmarshal([]byte(os.Getenv(ShimTaskEnv)), &request) == nil {
		if r, err = ask(shimDir, question{Rsync: &request}); err != nil {
			return err
		}
	}
	env := job.ParseEnv(os.Environ()).With(r.Env)
	delete(env, ShimTaskEnv) // A ProxyCommand may start the shim again.
	argv := slices.Concat([]string{"ssh"}, settings("ControlPath=none"), r.Arguments)
	if len(line.operands) > 0 {
		argv = slices.Concat(argv, []string{"--"}, line.operands)
	}
	return syscall.Exec(program, argv, env.List())
}

func (a *Access) connectRsync(ctx context.Context, r rsyncRequest) (reply, error) {
	line := parseCommandLine(r.Arguments)
	unchanged := reply{Arguments: line.options.arguments()}
	if len(line.operands) == 0 {
		return unchanged, nil
	}
	user, address := cutUser(line.operands[0])
	latest := a.contact(r.Host)
	if latest.route != nil && latest.route.destination == address && latest.route.ready.Load() {
		return latest.route.reply(unchanged.Arguments), nil
	}

	// A task that is delegated to the controller can be the first to reach its host. It can also name another machine.
	name := r.Host
	if !a.isTasksHost(r, address, latest.route) {
		name = address
		config := a.effectiveOrDefault(slices.Concat([]string{"ssh"}, unchanged.Arguments), address)
		if a.hostKeySetting(name, config) == "" {
			return unchanged, nil
		}
	}
	options := line.options
	if !r.CheckingOff { // synchronize itself turns it off by default.
		options = options.withoutSettings("StrictHostKeyChecking", "UserKnownHostsFile")
	}
	command := append([]string{"ssh"}, options.arguments()...)
	if user != "" {
		command = append(command, "-l", user)
	}
	return a.connect(ctx, connectRequest{
		Host: name, Address: address, Command: command, Clock: r.Clock, Wait: waitForTimeout,
	})
}

// isTasksHost tells whether rsync's destination is the task's host. latest is the host's route, if it has one.
func (a *Access) isTasksHost(r rsyncRequest, address string, latest *route) bool {
	switch {
	case slices.Contains([]string{r.Host, r.Address, a.Hosts[r.Host].Address}, address):
		return true
	case latest != nil:
		return latest.destination == address
	}
	// A file may set the host's address. If the host has a key, an address that we cannot place must present it.
	return a.keySetting(r.Host) != ""
}

// cutUser splits "user@host". The user may be missing, and may hold an @.
func cutUser(destination string) (user, host string) {
	at := strings.LastIndex(destination, "@")
	return destination[:max(at, 0)], destination[at+1:]
}
