package sshaccess

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// The provider's own program also serves, through links of these names, as ssh's askpass and as the ssh that
// rsync starts. Links work where the temporary folder forbids running programs.
const (
	AskpassName = "ansible-askpass"
	ShimName    = "ssh"
	// ShimHostEnv names the host that the shim is run for.
	ShimHostEnv = "TF_ANSIBLE_HOST"

	tokenEnv = "TF_ANSIBLE_ASKPASS_TOKEN"
)

// ShimDir is the folder to put first on PATH for a task that starts its own ssh.
func (a *Access) ShimDir() string { return filepath.Join(a.Dir, "bin") }

func (a *Access) helperPath(name string) string { return filepath.Join(a.ShimDir(), name) }

func (a *Access) installHelpers() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return errors.Join(os.Mkdir(a.ShimDir(), 0o700), os.Symlink(self, a.helperPath(AskpassName)), os.Symlink(self, a.helperPath(ShimName)))
}

type answer struct{ password, prompt string }

type prompted struct {
	Token  string `json:"token"`
	Prompt string `json:"prompt"`
}

// password answers a prompt for the password and no other, such as one for a key's passphrase.
func (a *Access) password(p prompted) string {
	stored, _ := a.passwords.Load(p.Token)
	if known, ok := stored.(answer); ok && strings.Contains(p.Prompt, cmp.Or(known.prompt, "assword")) {
		return known.password
	}
	return ""
}

// Helper returns what this program does when it is started under a name, or nil if the name is not one of ours.
func Helper(name string) func(args []string) error {
	return map[string]func([]string) error{AskpassName: Askpass, ShimName: Shim}[name]
}

// Askpass prints the password that ssh prompts for in args[1].
func Askpass(args []string) error {
	var password string
	err := ask(filepath.Dir(args[0]), question{Password: &prompted{os.Getenv(tokenEnv), strings.Join(args[1:], " ")}}, &password)
	if err != nil || password == "" {
		return errors.Join(err, errors.New("nobody can answer this prompt"))
	}
	_, err = fmt.Println(password)
	return err
}

// Shim becomes the real ssh, with the options of the task's host before its own.
func Shim(args []string) error {
	dir, path, _ := strings.Cut(os.Getenv("PATH"), string(os.PathListSeparator))
	var g grant
	if err := errors.Join(os.Setenv("PATH", path), ask(dir, question{GrantFor: os.Getenv(ShimHostEnv)}, &g)); err != nil {
		return err
	}
	if g.Error != "" {
		return errors.New(g.Error)
	}
	program, err := exec.LookPath("ssh")
	if err != nil {
		return err
	}
	// The task may name a machine of its own.
	if !slices.ContainsFunc(args[1:], func(arg string) bool { return arg == g.Address || strings.HasSuffix(arg, "@"+g.Address) }) {
		g = grant{}
	}
	for name, value := range g.Env {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return syscall.Exec(program, slices.Concat([]string{"ssh"}, g.Before, g.After, args[1:]), os.Environ())
}

func ask(shimDir string, q question, reply any) error {
	conn, err := net.Dial("unix", (&Access{Config: Config{Dir: filepath.Dir(shimDir)}}).Socket())
	if err != nil {
		return err
	}
	defer conn.Close()
	return cmp.Or(json.NewEncoder(conn).Encode(q), json.NewDecoder(conn).Decode(reply))
}
