//go:build container

package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// podman runs the real one, rootless.
var podman, _ = filepath.Abs("testdata/container/podman")

// With this build tag, the core tests run Ansible in a container.
func init() {
	_ = os.Setenv("PATH", filepath.Dir(podman)+":"+os.Getenv("PATH")) // The name is valid.
	prepareProject = func(p *project) {
		if strings.HasPrefix(p.t.Name(), "TestAccCore") {
			p.useContainer()
			p.inContainer = true
		}
	}
}

var buildImage = sync.OnceValues(func() (string, error) {
	cmd := exec.Command("testdata/container/build-image", "../../../.tools")
	cmd.Stderr = os.Stderr
	name, err := cmd.Output()
	return strings.TrimSpace(string(name)), err
})

// image returns the name of an image that is laid out like an execution environment.
func image(t testing.TB) string {
	t.Helper()
	name, err := buildImage()
	must(t, err)
	return name
}

// imageOfRoot is image with root as its user, and with no entrypoint to give another user an account or a home.
func (p *project) imageOfRoot() string {
	name := image(p.t) + "-" + filepath.Base(p.lab.Dir)
	container := strings.TrimSpace(p.exec(podman, "create", image(p.t), "true"))
	p.exec(podman, "commit", "--quiet", "-c=USER 0", "-c=ENTRYPOINT []", "-c=ENV PATH=/opt/ansible/bin:/usr/bin:/bin",
		container, name)
	p.exec(podman, "rm", container)
	p.t.Cleanup(func() { must(p.t, exec.Command(podman, "rmi", "--force", name).Run()) })
	return name
}

// controllerFields starts a controller block whose containers, and their processes, are known to be the project's.
func (p *project) controllerFields(image string) string {
	return fmt.Sprintf("image = %q\nargs = [\"--pull=never\", \"--label=project=%[2]s\", "+
		"\"--env=LAB_PROJECT=%[2]s/\"]\n", image, p.tmp)
}

// useContainer adds a controller block to the provider's configuration, whether or not the project has one.
func (p *project) useContainer() {
	p.write("controller_override.tf", "provider \"ansible\" {\ncontroller {\n"+p.controllerFields(image(p.t))+"}\n}\n")
	p.t.Cleanup(p.wantNoContainer)
}

// withOnly leaves the project's PATH with these programs alone, and so with no Ansible, Python or ssh.
func (p *project) withOnly(programs ...string) {
	bin := filepath.Join(p.lab.Dir, "bin")
	must(p.t, os.Mkdir(bin, 0o755))
	for _, program := range programs {
		must(p.t, os.Symlink(lookPath(p.t, program), filepath.Join(bin, filepath.Base(program))))
	}
	p.env = append(p.env, "PATH="+bin)
}

// moveUnder moves the project to a new directory, with a name that a shell or an engine could misread.
func (p *project) moveUnder(parent string) {
	dir, err := os.MkdirTemp(parent, "lab é $(x) $$ '")
	must(p.t, err)
	p.t.Cleanup(func() { must(p.t, os.RemoveAll(dir)) })
	must(p.t, os.CopyFS(dir, os.DirFS(p.dir)))
	p.dir = dir
}

func lookPath(t testing.TB, program string) string {
	path, err := exec.LookPath(program)
	must(t, err)
	return path
}

func newContainerProject(t testing.TB, hosts ...string) *project {
	p := newProject(t, hosts...)
	p.withOnly(podman)
	p.useContainer()
	return p
}

func (p *project) containers() []string {
	out, err := exec.Command(podman, "ps", "--all", "--quiet", "--filter=label=project="+p.tmp).Output()
	must(p.t, err)
	return strings.Fields(string(out))
}

func (p *project) wantNoContainer() {
	p.t.Helper()
	p.eventually("no container", 30*time.Second, func() bool { return len(p.containers()) == 0 })
}

// pausedPlaybook waits on its hosts until they have a file "go".
var pausedPlaybook = play(`{debug: {msg: "{{ token | default('') }}"}}`,
	`{name: Wait, raw: 'echo > "$LAB_DIR/waiting"; until test -e "$LAB_DIR/go"; do sleep 0.2; done'}`, recordRun)
