package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

const (
	providerBinary = "terraform-provider-ansible"
	terraformrc    = "provider_installation {\n  dev_overrides { \"terraformprovideransible/ansible\" = %q }\n}\n"
)

//go:embed workload
var workload embed.FS

// site is a scenario's hosts, and a project that configures them with Terraform or with Ansible alone.
type site struct {
	scenario
	settings
	lab *lab.Lab
	// project holds the workload, and target what it writes on the hosts.
	project, target string
	user            string
	runs            int
}

func newSite(l *lab.Lab, s scenario, set settings) (*site, error) {
	root := os.Geteuid() == 0
	if s.become && !root {
		return nil, errors.New("hosts with sudo need root: run as root, or choose other -scenarios")
	}
	site := &site{
		scenario: s, settings: set, lab: l, user: l.User,
		project: filepath.Join(l.Dir, "project"), target: filepath.Join(l.Dir, "target"),
	}
	if root {
		site.user = lab.Admin
	}
	var hosts []map[string]any
	var inventory, knownHosts strings.Builder
	for i := range s.hosts {
		group := groups[i%len(groups)]
		h, err := l.Add(fmt.Sprintf("%s-%d", group, i+1), lab.Options{Accounts: root})
		if err != nil {
			return nil, err
		}
		port := h.Port
		if s.delay > 0 {
			if port, err = l.Delay(h, s.delay); err != nil {
				return nil, err
			}
		}
		hosts = append(hosts, map[string]any{"name": h.Name, "address": h.Address, "port": port, "group": group})
		fmt.Fprintf(&inventory, "%s ansible_host=%s ansible_port=%d\n", h.Name, h.Address, port)
		fmt.Fprintf(&knownHosts, "[%s]:%d %s\n", h.Address, port, h.HostKey)
	}
	variables, err := json.Marshal(map[string]any{
		"playbook": s.playbook, "hosts": hosts, "user": site.user, "key_file": l.KeyFile, "become": s.become,
		"bench_dir": site.target, "python": set.python,
	})
	if err != nil {
		return nil, err
	}
	files, err := fs.Sub(workload, "workload")
	if err != nil {
		return nil, err
	}
	write := func(name, text string) error {
		return os.WriteFile(filepath.Join(site.project, name), []byte(text), 0o644)
	}
	return site, errors.Join(
		os.CopyFS(site.project, files),
		write("terraform.tfvars.json", string(variables)),
		write("inventory", inventory.String()),
		write("known_hosts", knownHosts.String()),
		// An empty one keeps the machine's own configuration out.
		write("ansible.cfg", ""),
		site.empty(),
	)
}

// empty undoes the playbook.
func (s *site) empty() error {
	return errors.Join(os.RemoveAll(s.target), os.Mkdir(s.target, 0o777), os.Chmod(s.target, 0o777))
}

// command prepares one run. It starts with no open connection, and with no state unless it follows an edit.
func (s *site) command(ctx context.Context, way string) (*exec.Cmd, error) {
	s.runs++
	argv, env, err := s.commandLine(way)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "ANSIBLE_")
	})
	cmd.Dir = s.project
	cmd.Env = slices.Concat(inherited, env, []string{fmt.Sprint("ANSIBLE_FORKS=", s.forks)})
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	switch {
	case s.first:
		return cmd, s.empty()
	case s.playbook == "roles.yml":
		template := filepath.Join(s.project, "roles", "db", "templates", "db.conf.j2")
		return cmd, os.WriteFile(template, []byte("name {{ inventory_hostname }}\n"+s.edit()), 0o644)
	}
	return cmd, nil
}

// edit is the line that the current run adds to the role db.
func (s *site) edit() string { return fmt.Sprintf("edit %d\n", s.runs) }

// commandLine returns a way's command, and the variables that it needs.
func (s *site) commandLine(way string) (argv, env []string, err error) {
	apply := []string{"terraform", "apply", "-auto-approve", "-no-color"}
	cache := filepath.Join(s.lab.Dir, "cache")
	if s.uncached {
		cache += fmt.Sprint(s.runs)
	}
	plugins, config := s.plugins, filepath.Join(s.lab.Dir, "terraformrc")
	if slices.Contains(s.against, way) {
		plugins, way = way, provider
	}
	if err := os.WriteFile(config, fmt.Appendf(nil, terraformrc, plugins), 0o644); err != nil {
		return nil, nil, err
	}
	env = []string{"TF_CLI_CONFIG_FILE=" + config, "CHECKPOINT_DISABLE=1", "XDG_CACHE_HOME=" + cache}
	switch way {
	case provider:
		return append(apply, fmt.Sprintf("-state=%d.tfstate", s.runs)), env, nil
	case affected, all:
		return append(apply, "-state="+way+".tfstate", "-var=rerun_hosts="+way), env, nil
	}

	argv = []string{
		"ansible-playbook", "-i", "inventory", "-u", s.user, "--private-key", s.lab.KeyFile,
		"-e", "bench_dir=" + s.target, "-e", "ansible_python_interpreter=" + s.python, s.playbook,
	}
	if s.become {
		argv = append(argv, "--become")
	}
	env = []string{
		"LC_ALL=C.UTF-8",
		"ANSIBLE_SSH_COMMON_ARGS=-o UserKnownHostsFile=" + filepath.Join(s.project, "known_hosts"),
		"ANSIBLE_SSH_CONTROL_PATH_DIR=" + filepath.Join(s.lab.Dir, fmt.Sprint("cp", s.runs)),
	}
	switch way {
	case pipelining:
		env = append(env, "ANSIBLE_PIPELINING=true")
	case mitogen:
		var checkout string
		checkout, err = filepath.Abs(os.Getenv("MITOGEN_DIR"))
		plugins := filepath.Join(checkout, "ansible_mitogen", "plugins", "strategy")
		env = append(env, "ANSIBLE_STRATEGY=mitogen_linear", "ANSIBLE_STRATEGY_PLUGINS="+plugins)
	}
	return argv, env, err
}

// check makes sure that a run which said it succeeded did configure its hosts.
func (s *site) check() error {
	switch s.playbook {
	case "site.yml":
		return s.wantFiles("*/current/index.html", s.hosts, "")
	case "roles.yml":
		return s.wantFiles("*/db.conf", s.hosts/len(groups), s.edit())
	}
	return nil
}

func (s *site) wantFiles(pattern string, want int, ending string) error {
	paths, err := filepath.Glob(filepath.Join(s.target, pattern))
	paths = slices.DeleteFunc(paths, func(path string) bool {
		text, err := os.ReadFile(path)
		return err != nil || !strings.HasSuffix(string(text), ending)
	})
	if err == nil && len(paths) != want {
		err = fmt.Errorf("%d of %d hosts are configured", len(paths), want)
	}
	return err
}
