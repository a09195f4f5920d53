//go:build container

package acceptance

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// podProject is a project whose PATH holds only kubectl, and whose pods have a label of their own.
type podProject struct {
	*project
	cluster cluster
}

func (c cluster) newProject(t *testing.T, hosts ...string) podProject {
	p := podProject{newProject(t, hosts...), c}
	p.withOnly("kubectl")
	return p
}

func (p podProject) controller(image, spec string) string {
	return fmt.Sprintf(`controller {
    engine     = "kubernetes"
    image      = %q
    kubeconfig = %q
    context    = "lab"
    namespace  = "ansible"
    pod        = { metadata = { labels = { project = %q } }, spec = { %s } }
  }
`, image, p.cluster.path("terraform"), filepath.Base(p.lab.Dir), spec)
}

func (p podProject) pods(command ...string) string {
	return p.cluster.kubectl(append(command, "--selector=project="+filepath.Base(p.lab.Dir))...)
}

func (p podProject) awaitPods(text string, within time.Duration) {
	p.t.Helper()
	p.eventually("pods: "+text, within, func() bool {
		time.Sleep(500 * time.Millisecond)
		return strings.Contains(p.pods("get", "pods"), text)
	})
}

func (p podProject) wantNoPod() { p.awaitPods("No resources found", time.Minute) }

// startPaused starts an apply, and returns once its playbook waits on the host.
func (p podProject) startPaused() (*exec.Cmd, *output) {
	p.write("site.yml", pausedPlaybook)
	p.site(p.controller(image(p.t), "") +
		"secret_vars = { token = upper(\"marker\") }\nenvironment = { TOKEN = upper(\"marker\") }")
	cmd, out := p.startApply()
	p.awaitFile("web-1", "waiting")
	return cmd, out
}

func (p podProject) wantLost(cmd *exec.Cmd, out *output) {
	p.t.Helper()
	if cmd.Wait() == nil {
		p.t.Fatal("the apply succeeded:\n", out)
	}
	p.contains(out.String(), "Controller was lost")
	p.wantNoPod()
	p.planChanges()
}

func isExec(command string) bool { return strings.Contains(command, " exec --stdin ") }

func TestAccKubernetes(t *testing.T) {
	c := startCluster(t)

	t.Run("a silent stream fails the run, and its pod ends by itself", func(t *testing.T) {
		p := c.newProject(t, "web-1")
		cmd, out := p.startPaused()
		p.kill(syscall.SIGSTOP, isExec)
		p.kill(syscall.SIGSTOP, isProvider) // Or it would delete the pod.
		p.awaitPods("Completed", 2*time.Minute)
		p.kill(syscall.SIGCONT, isProvider)
		p.wantLost(cmd, out)
	})

	t.Run("the example", func(t *testing.T) {
		e := newExample(t, "kubernetes", "web-1", "web-2")
		e.withOnly("kubectl")
		e.setHosts("web", "web-1", "web-2")
		e.set("image", image(t))
		e.set("kubeconfig", c.path("terraform"))
		e.lacks(brief(e.apply()), "Warning")
		e.wantFile("web-1", "app.conf", "peers=web-1,web-2\n")
		e.wantFile("web-2", "app.conf", "peers=web-1,web-2\n")
		e.planEmpty()
	})

	t.Run("an image of root's runs as nobody, and files come back", func(t *testing.T) {
		p := c.newProject(t, "web-1")
		p.write("site.yml", play(recordRun, `{shell: 'echo $(id -un) $OF_POD > user', delegate_to: localhost}`))
		p.site(p.controller(p.imageOfRoot(), `containers = [{ env = [{ name = "OF_POD", value = "merged" }] }]`))
		p.moveUnder("/root")
		p.apply()
		p.wantRunCount("web-1", 1)
		p.contains(p.read("user"), "nobody merged")
		p.wantNoPod()
	})

	t.Run("a pod waits for a node, has a read-only root, and is deleted under a kuberc that asks", func(t *testing.T) {
		p := c.newProject(t, "web-1")
		p.write(p.home+"/.kube/kuberc", `{apiVersion: kubectl.config.k8s.io/v1beta1, kind: Preference,
  defaults: [{command: delete, options: [{name: interactive, default: "true"}]}]}`)
		p.write("site.yml", play(recordRun, `{shell: '! touch /runner/file && touch made', delegate_to: localhost}`))
		p.site(p.controller(image(t),
			`nodeSelector = { pool = "new" }, containers = [{ securityContext = { readOnlyRootFilesystem = true } }]`))
		cmd, out := p.startApply()
		p.awaitLog("is not running yet: Unschedulable: 0/1 nodes are available")
		time.Sleep(12 * time.Second)
		p.contains(c.kubectl("label", "node", "stand-in", "pool=new"), "labeled")
		if err := cmd.Wait(); err != nil {
			t.Fatal(err, out)
		}
		p.wantRunCount("web-1", 1)
		p.read("made")
		p.wantNoPod()
	})

	t.Run("a pod holds no secret, and ends when the provider dies", func(t *testing.T) {
		p := c.newProject(t, "web-1")
		cmd, _ := p.startPaused()
		p.kill(syscall.SIGKILL, isProvider)
		_ = cmd.Wait()
		p.awaitPods("Completed", 30*time.Second)
		p.lacks(p.contains(p.pods("get", "pods", "--output=yaml"), "runAsNonRoot"), "MARKER", "PRIVATE KEY")
		if logs := p.pods("logs", "--tail=-1"); logs != "An entrypoint may print a greeting." {
			t.Errorf("the pod's log is %q", logs)
		}
		p.wantNothingLeft()
	})

	t.Run("a stream that ends with status 0 fails the run", func(t *testing.T) {
		p := c.newProject(t, "web-1")
		p.remove(p.lab.Dir + "/bin/kubectl")
		p.script(p.lab.Dir+"/bin/kubectl",
			fmt.Sprintf("#!/bin/sh\ncase $* in *--stdin*) %[1]q \"$@\"; exit 0; esac\nexec %[1]q \"$@\"\n",
				lookPath(t, "kubectl")))
		cmd, out := p.startPaused()
		p.kill(syscall.SIGKILL, func(command string) bool {
			return isExec(command) && !strings.HasPrefix(command, "/bin/sh")
		})
		p.wantLost(cmd, out)
	})

	t.Run("a pod that is deleted fails the run", func(t *testing.T) {
		p := c.newProject(t, "web-1")
		cmd, out := p.startPaused()
		p.pods("delete", "pods")
		p.wantLost(cmd, out)
	})

	t.Run("Ctrl-C deletes the pod", func(t *testing.T) {
		p := c.newProject(t, "web-1")
		cmd, out := p.startPaused()
		interruptions["Ctrl-C"].stop(p.project, cmd)
		_ = cmd.Wait()
		p.contains(out.String(), "Playbook was interrupted")
		p.wantNoPod()
	})

	t.Run("a pod that cannot start gives Kubernetes's reason", func(t *testing.T) {
		p, config := c.newProject(t), ""
		for name, controller := range map[string]string{
			"absent":     p.controller("localhost/absent", ""),
			"privileged": p.controller(image(t), "hostNetwork = true"),
			"misspelt":   p.controller(image(t), "tolerashuns = []"),
			"forbidden":  strings.Replace(p.controller(image(t), ""), `= "ansible"`, `= "default"`, 1),
		} {
			config += fmt.Sprintf("resource \"ansible_run\" %q {\nplaybook_content = \"- hosts: localhost\"\n%s}\n",
				name, controller)
		}
		p.config(config)
		p.applyFails("its image still cannot be pulled: ErrImagePull", `violates PodSecurity "restricted:latest"`,
			`unknown field "spec.tolerashuns"`, `User "terraform" cannot create resource "pods"`)
		p.wantNoPod()
	})
}
