package acceptance

import (
	"io"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/lab"
)

// inTerminal starts an apply in a terminal of its own, and returns what the terminal shows.
func (p *project) inTerminal() (screen *output, wait func()) {
	cmd, screen := p.command(cli, "apply", "-no-color", "-auto-approve")
	cmd.Stdout, cmd.Stderr = nil, nil
	terminal, err := pty.Start(cmd)
	must(p.t, err)
	copied := make(chan struct{})
	go func() {
		_, _ = io.Copy(screen, terminal)
		close(copied)
	}()
	return screen, func() {
		err := cmd.Wait()
		<-copied
		if err != nil || terminal.Close() != nil {
			p.t.Fatal(err, screen)
		}
	}
}

func TestAccCore_progressShowsOnTheTerminalAsTheRunGoes(t *testing.T) {
	p := newProject(t, "web-1")
	late := p.addHost("web-2", lab.Options{Stopped: true})
	p.write("site.yml", play(`{name: First, ping: {}}`, `{name: Tell, debug: {msg: "it is {{ token }}"}, run_once: true}`))
	p.site(`secret_vars = { token = "hunter2-marker" }`)
	screen, wait := p.inTerminal()
	p.eventually("the wait on the terminal", time.Minute, func() bool { return containsText(screen.String(), "[site] waiting for SSH on web-2") })
	must(t, late.Start())
	wait()
	p.contains(screen.String(), "[site] PLAY all (web-1 and web-2)", "Connection refused", "[site] First: 2 ok (",
		"[site] Tell: web-1: it is ********", "[site] DONE: 2 hosts ok")

	p.write("provider.tf", `provider "ansible" { progress = "off" }`)
	p.site(`secret_vars = { token = "other" }`)
	screen, wait = p.inTerminal()
	wait()
	p.lacks(p.contains(screen.String(), "1 changed"), "[site]")
}
