package acceptance

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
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
	p.write("site.yml", play(`{name: First, ping: {}}`,
		`{name: Tell, debug: {msg: "it is {{ token }}"}, run_once: true}`))
	p.site(`secret_vars = { token = "hunter2-marker" }`)
	screen, wait := p.inTerminal()
	p.eventually("the wait on the terminal", time.Minute, func() bool {
		return containsText(screen.String(), "[site] waiting for SSH on web-2")
	})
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

// applyWithStreamsApart returns what an apply writes to standard output and to standard error.
func (p *project) applyWithStreamsApart(args ...string) (stdout, stderr string) {
	p.t.Helper()
	cmd, out := p.command(cli, append([]string{"apply", "-no-color", "-auto-approve"}, args...)...)
	errorOut := &output{}
	cmd.Stderr = errorOut
	if err := cmd.Run(); err != nil {
		p.t.Fatal(err, out, errorOut)
	}
	return out.String(), errorOut.String()
}

func TestAccProgress_goesToStandardErrorInCI(t *testing.T) {
	p := newProject(t)
	p.write("site.yml",
		`[{hosts: localhost, gather_facts: false, tasks: [{name: Tell, debug: {msg: "it is {{ token }}"}}]}]`)
	p.config(`
resource "ansible_run" "site" {
  playbook    = "site.yml"
  secret_vars = { token = "hunter2-marker" }
  extra_vars  = { always = uuid() }
}`)
	p.lacks(p.apply(), "[site]")

	p.env = append(p.env, "CI=true")
	stdout, stderr := p.applyWithStreamsApart()
	p.contains(stderr, "[site] Tell: localhost: it is ********", "[site] DONE")
	p.lacks(stdout, "[site]")

	p.env = append(p.env, "TF_CLI_ARGS_apply=-json")
	stdout, stderr = p.applyWithStreamsApart()
	p.lacks(stdout+stderr, "[site]")

	p.write("provider.tf", `provider "ansible" { progress = "stderr" }`)
	_, stderr = p.applyWithStreamsApart()
	p.contains(stderr, "[site] DONE")
	for line := range strings.Lines(p.apply()) { // Here both streams are one pipe.
		decodeJSON(t, line)
	}

	p.write("provider.tf", `provider "ansible" { progress = "stdout" }`)
	p.planFails(`progress: "stdout" is not one of "auto", "stderr", "off"`)
}

func TestAccProgress_summaryOnGitHubIsMaskedAndEscaped(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("../summary.md", "earlier\n")
	p.env = []string{"GITHUB_STEP_SUMMARY=" + p.path("../summary.md")}
	p.write("site.yml", play(`{name: "Say <b>hello | [a](b) {{ token }}", raw: sleep 1}`,
		`{name: Break, raw: "echo '</pre><img>' {{ token }}; exit 1"}`))
	p.site(`secret_vars = { token = "hunter2-marker" }`)
	p.applyFails("Playbook failed")
	summary := p.read("../summary.md")
	p.contains(summary, "earlier\n\n### Ansible run site: failed", "1 host: 1 failed", "Reason: first run",
		"&lt;/pre&gt;&lt;img&gt;",
		"| Changed tasks | |---| | Say &lt;b&gt;hello \\| \\[a\\]\\(b\\)", "| Slowest tasks | Time | |---|--:| | Say")
	p.lacks(summary, "hunter2", "<b>", "<img>")
	p.contains(p.logs(), "Slowest tasks:", "s  Break")

	p.write("provider.tf", `provider "ansible" { progress = "off" }`)
	p.applyFails("Playbook failed")
	if p.read("../summary.md") != summary {
		t.Error(`progress = "off" added to the summary`)
	}
}
