//go:build container

package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAccContainer_example(t *testing.T) {
	e := newExample(t, "container", "web-1")
	e.withOnly(podman)
	e.setHosts("web", "web-1")
	e.set("image", image(t))
	e.lacks(brief(e.apply()), "Warning")
	e.wantFile("web-1", "app.conf", "name=web-1\n")
	e.contains(e.read("fetched/web-1.conf"), "name=web-1")
	e.planEmpty()

	e.set("image", e.imageOfRoot())
	e.planReruns(site)
	e.write("templates/app.conf.j2", "edited\n")
	e.applyReaches("web-1")
	e.contains(e.read("fetched/web-1.conf"), "edited")
	e.planEmpty()
}

func TestAccContainer_everyKindOfRunTakesItsOwnBlock(t *testing.T) {
	p := newProject(t, "web-1")
	p.withOnly(podman)
	p.env = append(p.env, "OF_TERRAFORM=leaked", "https_proxy=leaked")
	const variables = `{{ lookup("env", "OF_RUN", "OF_PROVIDER", "OF_TERRAFORM", "https_proxy") }}`
	p.write("site.yml", play(`{raw: 'echo {{ note }}:`+variables+` >> "$LAB_DIR/runs"', check_mode: false}`))
	config := `provider "ansible" {
  environment = { OF_PROVIDER = "p" }
  controller { image = "localhost/not-this-one" }
}
`
	for _, kind := range []string{"resource", "data", "ephemeral", "action"} {
		body := fmt.Sprintf(`
  playbook    = "site.yml"
  extra_vars  = { note = %q }
  environment = { OF_RUN = "r" }
  controller {
%s}
  LAB
`, kind, p.controllerFields(image(t)))
		switch kind {
		case "action":
			body = "config {\n" + body + "}\n"
		case "resource":
			body += "lifecycle {\naction_trigger {\nevents = [after_create]\nactions = " +
				"[action.ansible_run.site]\n}\n}\n"
		}
		config += kind + " \"ansible_run\" \"site\" {\n" + body + "}\n"
	}
	p.config(config)
	p.apply()
	p.contains(onHost(p.hosts["web-1"], "runs"), "resource:r,p,,", "data:r,p,,", "ephemeral:r,p,,", "action:r,p,,")
	p.lacks(onHost(p.hosts["web-1"], "runs"), "leaked")
	p.wantNoContainer()
}

func TestAccContainer_filesAreSentAndComeBack(t *testing.T) {
	p := newContainerProject(t, "web-1")
	p.write("../common/motd", "from outside")
	p.write("stale", "")
	p.write(".git/config", "")
	p.write("roles/r/files/deploy", p.lab.Key.Private)
	// It looks at files that only this machine has.
	p.write("roles/r/tasks/main.yml", "- {setup: , delegate_to: localhost}")
	p.write(".terraform/modules/m/vars.yml", "note: module")
	p.write("site.yml", play(
		// Without the file, this would succeed and do the wrong thing.
		saveJSON("motd", "query('file', *query('first_found', ['../common/motd'], skip=true))"),
		`{include_role: {name: r}}`, `{copy: {content: "", dest: /var/tmp/written}, delegate_to: localhost}`,
		`{shell: 'find . -type f > seen; rm -f stale; echo > ../common/motd.new', delegate_to: localhost}`, recordRun))
	const attributes = "var_files = [\".terraform/modules/m/vars.yml\"]\n"
	p.site(attributes)
	p.applyFails(`Ansible looked for ../common/motd`, `add "../common/motd" to controller.files`)
	p.wantRunCount("web-1", 0)

	p.site(attributes + "controller {\n" + p.controllerFields(image(t)) + "files = [\"../common/m*\"]\n}")
	p.applyFails("the run writes ../common/motd.new", `add "../common/motd.new" to controller.files`)
	p.wantRunCount("web-1", 0)

	p.site(attributes + "controller {\n" + p.controllerFields(image(t)) + "files = [\"../common\"]\n}")
	p.lacks(brief(p.apply()), "Warning")
	p.read("../common/motd.new")
	p.wantJSON("web-1", "motd", `["from outside"]`)
	p.contains(p.read("seen"), "./site.yml", "./.terraform/modules/m/vars.yml")
	p.lacks(p.read("seen"), "tfstate", ".git", "deploy", "lab.tf.json", "main.tf", ".terraform/ansible")
	if _, err := os.Stat(p.path("stale")); err == nil {
		t.Error("the file that the run removed exists")
	}
	p.planEmpty()
	p.remove("../common/motd")
	p.planReruns(site, "motd")
}

func TestAccContainer_noneOutlivesItsRunOrShowsASecret(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*project, *exec.Cmd){
		"Ctrl-C":         interruptions["Ctrl-C"].stop,
		"kill Terraform": interruptions["kill Terraform"].stop,
		"kill provider":  interruptions["kill provider"].stop,
		"kill podman": func(p *project, _ *exec.Cmd) {
			p.kill(syscall.SIGKILL, func(command string) bool {
				return strings.HasPrefix(command, "/usr/bin/podman run ")
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newContainerProject(t, "web-1")
			p.write("site.yml", pausedPlaybook)
			p.site("secret_vars = { token = upper(\"marker\") }\nenvironment = { TOKEN = upper(\"marker\") }")
			cmd, out := p.startApply()
			p.awaitFile("web-1", "waiting")
			container := p.containers()[0]
			logs, _ := p.try(podman, "logs", container)
			p.contains(logs, "'none' log driver")
			p.lacks(logs+p.exec(podman, "inspect", container)+fmt.Sprint(p.processes()), "MARKER", "PRIVATE KEY")

			stop(p, cmd)
			if cmd.Wait() == nil {
				t.Fatal("the apply succeeded:\n", out)
			}
			p.wantNoContainer()
			p.wantNothingLeft()
		})
	}
}

func TestAccContainer_noneIsLeftAfterAStopAsItStarts(t *testing.T) {
	p := newContainerProject(t, "web-1")
	p.write("site.yml", pausedPlaybook)
	p.site("")
	isEngine := func(command string) bool { return strings.Contains(command, "podman run ") }
	for _, delay := range []time.Duration{0, 30, 60, 100, 150, 300} {
		cmd, _ := p.startApply("-lock=false")
		for deadline := time.Now().Add(time.Minute); !slices.ContainsFunc(slices.Collect(maps.Values(p.processes())),
			isEngine); {
			if time.Now().After(deadline) {
				t.Fatal("podman did not start")
			}
		}
		time.Sleep(delay * time.Millisecond)
		must(t, cmd.Process.Kill())
		_ = cmd.Wait()
		p.wantNothingLeft()
		p.wantNoContainer()
	}
}

func TestAccContainer_readOnlyRootWorks(t *testing.T) {
	p := newContainerProject(t, "web-1")
	p.write("site.yml", play(recordRun, `{command: touch made, delegate_to: localhost}`))
	p.site("controller {\n" + strings.Replace(p.controllerFields(image(t)), "]", `, "--read-only"]`, 1) + "}")
	p.apply()
	p.wantRunCount("web-1", 1)
	p.read("made")
}

func TestAccContainer_imageThatCannotRunAnsibleIsNamed(t *testing.T) {
	p := newProject(t)
	p.withOnly(podman)
	p.config(fmt.Sprintf(`
resource "ansible_run" "site" {
  for_each         = { absent = "--pull=never", bare = "--entrypoint=", deaf = "--entrypoint=/bin/true" }
  playbook_content = "- hosts: localhost"
  controller {
    image = each.key == "absent" ? "localhost/absent" : %q
    args  = [each.value]
  }
}`, image(t)))
	p.applyFails("localhost/absent: image not known",
		"ansible-playbook was not found on the image's PATH", "check that its entrypoint runs")
}

// A pipeline that runs as root often has its checkout in /root, which the image's user cannot enter.
func TestAccContainer_needsNoDirectoryOrLibraryOfTheImage(t *testing.T) {
	p := newContainerProject(t, "web-1")
	p.write("site.yml", play(`{shell: 'grep -o "/.*" /proc/1/maps > mapped', delegate_to: localhost}`))
	p.site("")
	p.moveUnder("/root")
	p.apply()
	for path := range strings.Lines(cmp.Or(p.read("mapped"), "nothing")) {
		if !strings.HasPrefix(path, "/run/terraform-ansible/") {
			t.Errorf("the controller uses %s", path)
		}
	}
}

func TestAccContainer_agentIsForwardedOnRequest(t *testing.T) {
	p := newContainerProject(t, "web-1")
	socket, key := filepath.Join(p.lab.Dir, "agent"), filepath.Join(p.lab.Dir, "locked")
	agent := exec.CommandContext(t.Context(), "ssh-agent", "-D", "-a", socket)
	must(t, agent.Start())
	t.Cleanup(func() { _ = agent.Wait() })
	p.env = append(p.env, "SSH_AUTH_SOCK="+socket)
	p.eventually("the agent", 10*time.Second, func() bool {
		_, status := p.try("ssh-add", p.lab.KeyFile)
		return status == 0
	})
	p.script(key, p.lab.Key.Private)
	must(t, os.Chmod(key, 0o600))
	p.exec("ssh-keygen", "-p", "-N", "passphrase", "-f", key)
	p.write("site.yml", recordingPlaybook)

	ssh := fmt.Sprintf("user = local.user\nprivate_key_file = %q", key)
	p.siteWithSSH(ssh, "", "")
	p.applyFails("keys are never sent to a controller", "set SSH_AUTH_SOCK in environment")
	p.siteWithSSH(ssh, "", fmt.Sprintf("environment = { SSH_AUTH_SOCK = %q }", socket))
	p.apply()
	p.wantRunCount("web-1", 1)
}

// A release for macOS works this way.
func TestAccContainer_controllerBesideTheProviderIsTheOneSent(t *testing.T) {
	p := newContainerProject(t, "web-1")
	release := filepath.Join(p.lab.Dir, "release")
	p.write(release+"/cli.tfrc", strings.ReplaceAll(p.read(cliConfig), filepath.Dir(providerBinary), release))
	must(t, os.Link(providerBinary, filepath.Join(release, filepath.Base(providerBinary))))
	controller := release + "/ansible-controller-linux-" + runtime.GOARCH
	build := exec.Command("go", "build", "-o", controller, "../../../cmd/ansible-controller")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	must(t, build.Run())
	p.env = append(p.env, "TF_CLI_CONFIG_FILE="+release+"/cli.tfrc")
	p.write("site.yml", play(recordRun, `{shell: 'wc -c < /proc/1/exe > size', delegate_to: localhost}`))
	p.site("")
	p.apply()
	p.wantRunCount("web-1", 1)
	p.contains(p.read("size"), fmt.Sprint(len(p.read(controller))))
}

// BenchmarkContainerCost reports how much longer an apply takes in a container, with the same ansible-core.
func BenchmarkContainerCost(b *testing.B) {
	projects := map[string]*project{"local": newProject(b, "web-1"), "container": newContainerProject(b, "web-1")}
	spent := map[string]time.Duration{}
	for _, p := range projects {
		p.write("site.yml", play(`{ping: }`))
		p.site("")
		p.apply()
	}
	for b.Loop() {
		for name, p := range projects {
			p.site(fmt.Sprint("triggers = ", time.Now().UnixNano()))
			started := time.Now()
			p.apply()
			spent[name] += time.Since(started)
		}
	}
	spent["extra"] = spent["container"] - spent["local"]
	for name, total := range spent {
		b.ReportMetric(total.Seconds()/float64(b.N), name+"-s/apply")
	}
}
