// Package job is what crosses the stream between the provider and a controller: a Job one way, and the events of
// package event the other. Both are plain data. The provider and its controllers are always the same release, so the
// format may change freely.
package job

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// ControllerName is the argv[0] under which the provider's own program runs as a controller.
const ControllerName = "ansible-controller"

// Job is one attempt at a run. It holds secrets, but no private key.
//
// Its paths are absolute, as they are on Terraform's machine. A controller on another machine has the files at the
// same paths, so that a path in a variable or in ansible.cfg means the same there.
type Job struct {
	Purpose Purpose
	// BinDir holds the ansible-* programs. Empty means PATH.
	BinDir string
	// Program replaces ansible-playbook.
	Program string
	// CacheDir keeps what the Python plugins have prepared, for later runs. It is empty in a container.
	CacheDir string

	// Root is Terraform's directory, and WorkingDir is Ansible's.
	Root, WorkingDir string
	// Env is added to the controller's own environment.
	Env Env
	// DefaultConfig is the ansible.cfg that applies unless ANSIBLE_CONFIG names another.
	DefaultConfig string

	// Playbooks run in order. One that is not an absolute path is the name of a collection's playbook.
	// Without any, PlaybookContent runs as if it were a file in PlaybookDir.
	Playbooks       []string
	PlaybookContent string
	PlaybookDir     string

	Inventory Inventory
	// Vars are the extra variables. A later source takes precedence.
	Vars              []Vars
	VaultPasswords    map[string]string
	VaultPasswordFile string
	// Secrets are the secrets among all of these, for an Ansible that masks what the user's callbacks see.
	Secrets []string
	// RequirementsFile is installed into a directory in GalaxyDir.
	RequirementsFile, GalaxyDir string
	// WatchedDirs are searched, as the project is, for what local commands wrote.
	WatchedDirs []string

	Options       Options
	SSH           SSH
	OnUnreachable OnUnreachable
	// PendingHandlers were notified in an earlier attempt or run, and have not run.
	PendingHandlers []Notification
	StockTransport  bool
	// Sliced says that the job is one slice of a run, or checks the syntax of a playbook that will be sliced.
	Sliced bool
	// NativeOutput keeps the user's stdout callback.
	NativeOutput bool

	Transfer Transfer

	// OutputFiles are what the purpose ReadOutputFiles reads, by name. The controller makes its playbook.
	OutputFiles map[string]HostFile
	// Vault is what the purpose Decrypt decrypts.
	Vault Vault
}

// Inventory is where a job's hosts come from, and which of them it is for.
type Inventory struct {
	// Declared holds the hosts and groups from Terraform, as our inventory plugin reads them.
	Declared json.RawMessage
	// UseConfigured adds the sources that ansible.cfg or the environment names.
	UseConfigured bool
	Files, Texts  []string
	Limit         []string
	// SkipHosts are left out of every play. With OnlyHosts, all others are. A play on localhost always runs.
	SkipHosts, OnlyHosts []string
	// Dir is the inventory_dir of the hosts that no file lists. Empty means that of the first configured source.
	Dir string
	// Machines holds the machine of each declared host. NewMachines lists those that were another at the last run.
	Machines    map[string]Machine
	NewMachines []string
}

// HostFile is an entry of output_files. Without Become, the run's applies.
type HostFile struct {
	Host   string `json:"host"`
	Path   string `json:"path"`
	Become *bool  `json:"become,omitempty"`
}

// MaxOutputFileBytes is the most that one of them may hold.
const MaxOutputFileBytes = 1 << 20

// Vars is one source of extra variables: a file of the user's, or values from Terraform under a name.
type Vars struct {
	File   string
	Name   string
	Values json.RawMessage `json:",omitempty"`
}

// Vault is a vault's text. Its Password is set unless the job has a VaultPasswordFile, and ID is what either is for.
type Vault struct {
	Content, ID, Password string
}

// Notification says that a task notified a handler on a host.
type Notification struct {
	Host string
	// Name is the handler's name, for people.
	Name string
	// Play, Handler and Task are keys by which the Python plugins find each again, also after the playbook was edited.
	Play, Handler, Task string
}

// Env is a process's environment.
type Env map[string]string

// With returns a copy in which the later layers take precedence.
func (e Env) With(layers ...Env) Env {
	merged := Env{}
	for _, layer := range append([]Env{e}, layers...) {
		maps.Copy(merged, layer)
	}
	return merged
}

// List returns the environment as os/exec takes it.
func (e Env) List() []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// ParseEnv reads an environment in the form that os.Environ gives.
func ParseEnv(list []string) Env {
	env := Env{}
	for _, entry := range list {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}
