// Demo applies an example to three real SSH hosts on loopback, shows an empty plan and an edited role, and cleans up.
//
// Run it with `make demo`, which builds the provider and installs the tools.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func main() {
	cli := flag.String("cli", "terraform", "the CLI to run: terraform or tofu")
	provider := flag.String("provider", "bin/terraform-provider-ansible", "the provider's binary")
	example := flag.String("example", "examples/quickstart", "the example's directory")
	flag.Parse()

	// With SIGPIPE caught, a pager that quits early doesn't leave the hosts running.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP,
		syscall.SIGPIPE)
	err := run(ctx, *cli, *provider, *example)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, cli, provider, example string) (err error) {
	l, err := lab.New()
	if err != nil {
		return err
	}
	defer func() {
		heading("Stopping the hosts and removing their files")
		err = errors.Join(err, l.Close())
	}()

	heading("Starting three SSH hosts on loopback")
	hosts := map[string]*lab.Host{}
	for _, name := range []string{"db", "web-1", "web-2"} {
		if hosts[name], err = l.Add(name, lab.Options{}); err != nil {
			return err
		}
		fmt.Printf("%-5s  %s:%d\n", name, hosts[name].Address, hosts[name].Port)
	}
	endpoint := func(name string) map[string]any {
		return map[string]any{"address": hosts[name].Address, "port": hosts[name].Port}
	}
	baseDir := filepath.Join(l.Dir, "srv")
	p, err := newProject(l.Dir, cli, provider, example, map[string]any{
		"db":       endpoint("db"),
		"web":      map[string]any{"web-1": endpoint("web-1"), "web-2": endpoint("web-2")},
		"ssh_user": l.User, "ssh_private_key_file": l.KeyFile, "base_dir": baseDir,
	})
	if err != nil {
		return err
	}

	heading("%s init, in a copy of %s", cli, example)
	if err := p.quietly(ctx, "init"); err != nil {
		return err
	}
	heading("%s apply", cli)
	if err := p.run(ctx, "apply", "-auto-approve"); err != nil {
		return err
	}
	heading("What is on the hosts now")
	if err := show(baseDir, "db/data/pg_hba.conf", "web-1/www/index.html", "web-2/www/index.html"); err != nil {
		return err
	}
	heading("%s plan: nothing has changed, so nothing will run", cli)
	// The exit status is 0 only if the plan is empty.
	if err := p.run(ctx, "plan", "-detailed-exitcode"); err != nil {
		return err
	}

	const template = "roles/web/templates/index.html.j2"
	heading("%s apply, after an edit to %s", cli, template)
	edited := []byte("<p>Hello from {{ inventory_hostname }}.</p>\n")
	if err := os.WriteFile(filepath.Join(p.dir, template), edited, 0o644); err != nil {
		return err
	}
	if err := p.run(ctx, "apply", "-auto-approve"); err != nil {
		return err
	}
	heading("What is on the hosts now")
	return show(baseDir, "web-1/www/index.html")
}

func heading(format string, args ...any) { fmt.Printf("\n==> "+format+"\n", args...) }

func show(dir string, files ...string) error {
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			return err
		}
		fmt.Printf("\n# %s\n%s", file, content)
	}
	return nil
}
