package acceptance

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// sleepingPlaybook sleeps on its hosts unless they have a file "awake". It also leaves a daemon on the controller.
var sleepingPlaybook = play(
	`{shell: 'test -e {{ hostvars[inventory_hostname].dir | default("/nowhere") }}/awake || setsid sleep 301 >/dev/null 2>&1 &', delegate_to: localhost}`,
	`{name: Sleep, shell: 'echo > "$LAB_DIR/sleeping"; test -e "$LAB_DIR/awake" || sleep 300'}`, recordRun)

const sleepingVars = `host_vars = { web-1 = { dir = local.hosts.web-1.dir } }
  secret_vars = { token = "hunter2-marker" }
`

// kill signals the project's processes whose command lines match.
func (p *project) kill(signal syscall.Signal, match func(command string) bool) {
	p.t.Helper()
	killed := false
	for pid, command := range p.processes() {
		if match(command) {
			killed = syscall.Kill(int(pid), signal) == nil || killed
		}
	}
	if !killed {
		p.t.Fatalf("no such process among %v", p.processes())
	}
}

func isProvider(command string) bool   { return command == providerBinary }
func isController(command string) bool { return command == "ansible-controller" }

// interruptions are the ways in which a run is stopped. saved says that Terraform lives to save the outcome.
var interruptions = map[string]struct {
	stop  func(p *project, terraform *exec.Cmd)
	saved bool
}{
	"Ctrl-C":  {func(p *project, c *exec.Cmd) { must(p.t, syscall.Kill(-c.Process.Pid, syscall.SIGINT)) }, true},
	"SIGTERM": {func(p *project, c *exec.Cmd) { must(p.t, syscall.Kill(-c.Process.Pid, syscall.SIGTERM)) }, true},
	"two Ctrl-C": {func(p *project, c *exec.Cmd) {
		must(p.t, syscall.Kill(-c.Process.Pid, syscall.SIGINT))
		time.Sleep(20 * time.Millisecond)
		_ = syscall.Kill(-c.Process.Pid, syscall.SIGINT)
	}, false},
	"kill Terraform": {func(p *project, c *exec.Cmd) { must(p.t, c.Process.Kill()) }, false},
	"kill provider":  {func(p *project, _ *exec.Cmd) { p.kill(syscall.SIGKILL, isProvider) }, false},
	"kill Ansible": {func(p *project, _ *exec.Cmd) {
		p.kill(syscall.SIGKILL, func(command string) bool { return strings.Contains(command, "/ansible-playbook ") })
	}, true},
}

func TestAccInterrupt_midTask(t *testing.T) {
	t.Parallel()
	for name, interruption := range interruptions {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "web-1")
			awake := filepath.Join(p.hosts["web-1"].Dir, "awake")
			p.write("site.yml", sleepingPlaybook)
			p.write(awake, "")
			p.site(sleepingVars)
			p.apply()
			p.remove(awake)
			p.remove(filepath.Join(p.hosts["web-1"].Dir, "sleeping"))

			p.site(sleepingVars + "triggers = 1")
			cmd, out := p.startApply()
			p.awaitFile("web-1", "sleeping")
			interruption.stop(p, cmd)
			p.wantNothingLeft()
			if cmd.Wait() == nil {
				t.Fatal("the apply succeeded:\n", out)
			}
			p.contains(p.logs(), "web-1: started: Sleep (site.yml:5)")
			if interruption.saved {
				p.contains(out.String(), "Playbook was interrupted",
					`web-1: task "Sleep" (site.yml:5) it had not finished`)
				p.checkState(p.has(site, "status", `"interrupted"`),
					p.has(site, "results/web-1/status", `"interrupted"`))
			}
			p.write(awake, "")
			p.apply()
			p.wantRunCount("web-1", 2)
		})
	}
}

func TestAccCore_timeoutStopsEverything(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", sleepingPlaybook)
	p.site(sleepingVars + `timeouts { create = "10s" }`)
	p.applyFails("Playbook timed out after 10s")
	p.wantNothingLeft()
	p.checkState(p.has(site, "status", `"interrupted"`))
	p.planChanges()
}

func TestAccInterrupt_otherPhases(t *testing.T) {
	t.Parallel()
	phases := map[string]func(p *project) (args []string, reached func()){
		"waiting": func(p *project) ([]string, func()) {
			p.addHost("web-2", lab.Options{Stopped: true})
			p.write("site.yml", recordingPlaybook)
			p.site(sleepingVars)
			return nil, func() { p.awaitLog("waiting for SSH") }
		},
		"requirements": func(p *project) ([]string, func()) {
			p.script("bin/git", "#!/bin/sh\necho > "+p.hosts["web-1"].Dir+"/sleeping\nsleep 300\n")
			p.write("requirements.yml", "- {name: slow, src: 'git+file:///nowhere'}")
			p.write("site.yml", recordingPlaybook)
			p.site(sleepingVars + "requirements_file = \"requirements.yml\"\nenvironment = { PATH = " +
				"\"${abspath(\"bin\")}:/usr/bin:/bin\" }")
			return nil, func() { p.awaitFile("web-1", "sleeping") }
		},
		"teardown": func(p *project) ([]string, func()) {
			p.write("site.yml", recordingPlaybook)
			p.write("down.yml", sleepingPlaybook)
			p.site(sleepingVars + "on_destroy {\n playbook = \"down.yml\"\n on_failure = \"continue\"\n}")
			p.apply()
			return []string{"-destroy"}, func() { p.awaitFile("web-1", "sleeping") }
		},
	}
	for phase, prepare := range phases {
		for _, name := range []string{"Ctrl-C", "kill Terraform", "kill provider"} {
			t.Run(phase+"/"+name, func(t *testing.T) {
				p := newProject(t, "web-1")
				args, reached := prepare(p)
				cmd, out := p.startApply(args...)
				reached()
				interruptions[name].stop(p, cmd)
				p.wantNothingLeft()
				if cmd.Wait() == nil {
					t.Fatal("the apply succeeded:\n", out)
				}
				p.planChanges(args...)
			})
		}
	}
}

func TestAccInterrupt_whatADoubleKillStrandsIsSweptAtTheNextStart(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(`{shell: 'echo > "$LAB_DIR/sleeping"; sleep 300'}`))
	p.site(sleepingVars)
	cmd, _ := p.startApply()
	p.awaitFile("web-1", "sleeping")
	both := func(command string) bool { return isProvider(command) || isController(command) }
	p.kill(syscall.SIGSTOP, both)
	p.kill(syscall.SIGKILL, both)
	_ = cmd.Wait()
	p.contains(filesUnder(p.tmp), "hunter2-marker")
	p.planChanges()
	p.wantNothingLeft()
}

func TestAccInterrupt_aLostControllerLeavesNothingRunning(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml",
		play(`{raw: 'echo > {{ dir }}/sleeping; sleep 300 & env -i sleep 300', delegate_to: localhost}`))
	p.site(sleepingVars)
	cmd, out := p.startApply()
	p.awaitFile("web-1", "sleeping")
	p.kill(syscall.SIGKILL, isController)
	_ = cmd.Wait()
	p.contains(out.String(), "Controller was lost")
	p.wantNothingLeft()
}

func TestAccInterrupt_hangUpUnderNohupStopsNothing(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", play(`{raw: 'echo > "$LAB_DIR/sleeping"; sleep 2'}`, recordRun))
	p.write("provider.tf", `provider "ansible" { log_dir = "~/logs" }`)
	p.site("")
	cmd, out := p.command("nohup", cli, "apply", "-no-color", "-auto-approve")
	must(t, cmd.Start())
	p.awaitFile("web-1", "sleeping")
	must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGHUP))
	if err := cmd.Wait(); err != nil {
		t.Fatal(err, out)
	}
	p.wantRuns("web-1", "ran")
	p.contains(p.read(p.home+"/logs/site.log"), "DONE")
}
