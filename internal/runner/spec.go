// Package runner does one run of a playbook, from a Spec to a Result. Every resource and action goes through it.
package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/sshaccess"
)

// Runner holds what the provider's configuration says about every run.
type Runner struct {
	Ansible ansible.Installation
	// Root is Terraform's folder, and DataDir ours in Terraform's data folder. Both are absolute.
	Root, DataDir  string
	LogDir         string
	StockTransport bool
	// Progress takes progress lines, unless a Spec has its own. It may be nil.
	Progress func(line string)
	// Stop ends every run when it ends.
	Stop context.Context

	SSH            sshaccess.Settings
	Environment    ansible.Env
	SecretVars     inventory.Vars
	VaultPasswords map[string]string
}

// Playbook is a path or the YAML itself.
type Playbook struct{ Path, Content string }

// Spec is one run. Its paths are as the user wrote them, and it holds secrets.
type Spec struct {
	Name     string
	Playbook Playbook
	// LaterPlaybooks run after Playbook, in the same process.
	LaterPlaybooks []string
	// Program replaces ansible-playbook.
	Program    string
	WorkingDir string

	Inventory              inventory.Inventory
	InventoryTexts         []string
	InventoryFiles         []string
	UseConfiguredInventory bool
	Limit                  []string

	ExtraVars, SecretVars, WriteOnlyVars inventory.Vars
	VarFiles                             []string
	RequirementsFile                     string
	VaultPasswords                       map[string]string
	VaultPasswordFile                    string
	// BaseVars are extra variables that rank below VarFiles.
	BaseVars inventory.Vars
	// Secrets, and the content of PasswordFiles, are only masked: they reach Ansible in another way.
	Secrets, PasswordFiles []string

	ansible.Options
	Environment  ansible.Env
	SSH          sshaccess.Settings
	AllowNoHosts bool
	Retries      int
	RetryDelay   time.Duration
	Timeout      time.Duration

	Occasion Occasion
	Pins     map[string]sshaccess.Pin
	// SkipHosts are left out of the run. With OnlyHosts, all others are. localhost never is.
	SkipHosts, OnlyHosts []string
	// Lenient gives each host one attempt, and makes one that cannot be reached a warning.
	Lenient bool
	// Survey finds the playbook's files and runs nothing.
	Survey bool
	// NativeOutput keeps Ansible's own output, for Result.Stdout.
	NativeOutput bool
	// Reason tells the log why the run takes place.
	Reason   string
	Progress func(line string)
}

// Occasion is what a playbook reads as terraform_run.
type Occasion struct {
	Event                   Event
	Added, Changed, Removed []string
}

// Event is why a run takes place.
type Event string

// The events.
const (
	Create      Event = "create"
	Update      Event = "update"
	Destroy     Event = "destroy"
	HostRemoved Event = "host_removed"
	Check       Event = "check"
	Invoke      Event = "invoke"
)

// Label returns the run's name in progress lines and log names.
func (s Spec) Label() string {
	base := filepath.Base(cmp.Or(s.Playbook.Path, "playbook"))
	return cmp.Or(s.Name, strings.TrimSuffix(base, filepath.Ext(base)))
}

// Places are a run's folders and configuration file, as absolute paths.
type Places struct {
	// Playbook is empty for inline content. PlaybookDir is where the playbook is, or behaves as if it were.
	Playbook, PlaybookDir string
	WorkingDir            string
	// Config is the project's ansible.cfg, if it has one.
	Config string
}

// Locate works out a run's places from the files that are there now.
func (r *Runner) Locate(spec Spec) Places {
	places := Places{WorkingDir: r.Root}
	if spec.Playbook.Path != "" {
		places.Playbook = r.Abs(spec.Playbook.Path)
		places.WorkingDir = ansible.DefaultWorkingDir(filepath.Dir(places.Playbook), r.Root)
	}
	if spec.WorkingDir != "" {
		places.WorkingDir = resolved(r.Abs(spec.WorkingDir))
	}
	if places.PlaybookDir = places.WorkingDir; places.Playbook != "" {
		places.PlaybookDir = filepath.Dir(places.Playbook)
	}
	if places.Config = ansible.ConfigIn(places.WorkingDir); spec.Environment["ANSIBLE_CONFIG"] != "" {
		places.Config = r.Abs(spec.Environment["ANSIBLE_CONFIG"])
		places.Config = cmp.Or(ansible.ConfigIn(places.Config), places.Config)
	}
	return places
}

// Abs resolves a path as Terraform's file() does. Its folder is free of links, as in the paths that Ansible reports.
func (r *Runner) Abs(path string) string {
	if path == "" {
		return ""
	}
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Root, path)
	}
	return filepath.Join(resolved(filepath.Dir(filepath.Clean(path))), filepath.Base(filepath.Clean(path)))
}

// GalaxyDir is where requirements are installed.
func (r *Runner) GalaxyDir() string { return filepath.Join(r.DataDir, "galaxy") }

// AbsAll is Abs for each path.
func (r *Runner) AbsAll(paths []string) []string {
	var all []string
	for _, path := range paths {
		all = append(all, r.Abs(path))
	}
	return all
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Missing returns an error for each file or folder that the run needs and that is not there, by attribute.
func (r *Runner) Missing(spec Spec) map[string]error {
	missing := map[string]error{}
	for attribute, paths := range map[string][]string{
		"playbook": append([]string{spec.Playbook.Path}, spec.LaterPlaybooks...), "working_dir": {spec.WorkingDir},
		"var_files": spec.VarFiles, "inventory_files": spec.InventoryFiles,
		"requirements_file": {spec.RequirementsFile}, "vault_password_file": {spec.VaultPasswordFile},
	} {
		for _, path := range paths {
			if _, err := os.Stat(r.Abs(path)); path != "" && os.IsNotExist(err) {
				missing[attribute] = fmt.Errorf("%s: %q does not exist (paths start at %s)", attribute, path, r.Root)
			}
		}
	}
	return missing
}

// environment returns the user's environment for a run.
func (r *Runner) environment(spec Spec, places Places) ansible.Env {
	env := ansible.Inherited().With(r.Environment, spec.Environment)
	// Named outright, the file also applies in a world-writable folder, as under WSL.
	explicit := spec.WorkingDir != "" || spec.Environment["ANSIBLE_CONFIG"] != ""
	if places.Config != "" && (explicit || env["ANSIBLE_CONFIG"] == "") {
		env["ANSIBLE_CONFIG"] = places.Config
	} else if config := r.Environment["ANSIBLE_CONFIG"]; config != "" {
		env["ANSIBLE_CONFIG"] = r.Abs(config)
	}
	env["PWD"] = places.WorkingDir
	return env
}

func (r *Runner) vaultPasswords(spec Spec) map[string]string {
	passwords := map[string]string{}
	maps.Copy(passwords, r.VaultPasswords)
	maps.Copy(passwords, spec.VaultPasswords)
	return passwords
}
