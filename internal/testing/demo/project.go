package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// project is a copy of an example, whose init finds the provider in a mirror of its own.
type project struct {
	cli, dir string
	env      []string
}

func newProject(root, cli, provider, example string, variables map[string]any) (*project, error) {
	provider, err := filepath.Abs(provider)
	if err != nil {
		return nil, err
	}
	tfvars, err := json.Marshal(variables)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(root, "project")
	mirror := filepath.Join(root, "mirror")
	config := filepath.Join(root, "cli.tfrc")
	plugin := filepath.Join(mirror, "registry.terraform.io/terraformprovideransible/ansible/0.1.0",
		runtime.GOOS+"_"+runtime.GOARCH)
	// The user's own settings are meant for other projects, and a shared plugin cache must not keep this build.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "TF_") || strings.HasPrefix(entry, "ANSIBLE_")
	})
	env = append(env, "TF_CLI_CONFIG_FILE="+config, "TF_IN_AUTOMATION=1", "TF_INPUT=0", "CHECKPOINT_DISABLE=1")
	return &project{cli: cli, dir: dir, env: env}, errors.Join(
		os.CopyFS(dir, os.DirFS(example)),
		// Someone may have applied the example in place, and that state is about other hosts.
		os.RemoveAll(filepath.Join(dir, "terraform.tfstate")),
		os.RemoveAll(filepath.Join(dir, ".terraform")),
		os.RemoveAll(filepath.Join(dir, ".terraform.lock.hcl")),
		// The last of the variable files, and so the one that takes precedence.
		os.WriteFile(filepath.Join(dir, "zz-demo.auto.tfvars.json"), tfvars, 0o644),
		os.MkdirAll(plugin, 0o755),
		os.Symlink(provider, filepath.Join(plugin, "terraform-provider-ansible_v0.1.0")),
		os.WriteFile(config, fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror { path = %q }\n}\n",
			mirror), 0o644),
	)
}

// command stays in our process group: the provider shows progress only in the terminal's foreground one.
func (p *project) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.cli, args...)
	cmd.Dir = p.dir
	cmd.Env = p.env
	cmd.WaitDelay = 30 * time.Second
	cmd.Cancel = func() error {
		// Ctrl-C has reached the CLI too, and a second interrupt would cut its clean-up short.
		time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Signal(os.Interrupt) }) // It has usually ended by then.
		return nil
	}
	return cmd
}

func (p *project) run(ctx context.Context, args ...string) error {
	cmd := p.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return p.explain(ctx, args[0], cmd.Run())
}

// quietly shows the output only if the command fails.
func (p *project) quietly(ctx context.Context, args ...string) error {
	out, err := p.command(ctx, args...).CombinedOutput()
	if err != nil {
		fmt.Fprint(os.Stderr, string(out))
	}
	return p.explain(ctx, args[0], err)
}

func (p *project) explain(ctx context.Context, command string, err error) error {
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case err != nil:
		return fmt.Errorf("%s %s: %w", p.cli, command, err)
	}
	return nil
}
