package acceptance

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// labBlocks is what the word LAB stands for in a configuration: every host of the project, and the way to log in.
const labBlocks = `
  dynamic "host" {
    for_each = local.hosts
    content {
      name    = host.key
      address = host.value.address
      port    = host.value.port
      groups  = [split("-", host.key)[0]]
    }
  }
  SSH`

// sshBlock is what the word SSH stands for, alone on a line.
const sshBlock = `
  ssh {
    user         = local.user
    private_key  = local.key
    wait_timeout = "30s"
  }`

// recordRun is a task that adds a line to the file "runs" on its host. project.runs reads it.
const recordRun = `{raw: 'echo {{ note | default("ran") | quote }} >> "$LAB_DIR/runs"'}`

// recordingPlaybook records its runs and does nothing else.
const recordingPlaybook = "- hosts: all\n  gather_facts: false\n  tasks:\n    - " + recordRun + "\n"

// ownCache is for project.env. It gives a project an empty cache, in its home.
const ownCache = "XDG_CACHE_HOME="

// project is one Terraform folder, with its own lab, home and temporary folder.
// Its configuration can use local.hosts (name to address, port, dir and host_key), local.user, local.key and
// local.key_file.
type project struct {
	t              testing.TB
	dir, home, tmp string
	lab            *lab.Lab
	hosts          map[string]*lab.Host
	// env is added to the CLI's environment.
	env []string
	// inContainer says that a core test runs with a controller block on the provider.
	inContainer bool
}

// prepareProject is called for each new project.
var prepareProject = func(*project) {}

// newProject makes the test parallel, and starts a host for each name.
func newProject(t testing.TB, hosts ...string) *project {
	t.Helper()
	if test, isTest := t.(*testing.T); isTest {
		test.Parallel()
	}
	l, err := lab.New()
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	root, err := filepath.EvalSymlinks(l.Dir)
	must(t, err)
	p := &project{
		t: t, lab: l, hosts: map[string]*lab.Host{},
		dir: filepath.Join(root, "work", "project"), home: filepath.Join(root, "home"), tmp: filepath.Join(root, "tmp"),
	}
	must(t, errors.Join(os.MkdirAll(p.dir, 0o755), os.Mkdir(p.home, 0o755), os.Mkdir(p.tmp, 0o755)))
	if *behindLinks {
		must(t, os.Symlink(".", filepath.Join(root, "link")))
	}
	p.write("versions.tf", "terraform {\n  required_providers {\n    ansible = { source = \""+source+"\" }\n  }\n}\n")
	p.writeLocals()
	for _, name := range hosts {
		p.addHost(name, lab.Options{})
	}
	prepareProject(p)
	return p
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *project) addHost(name string, options lab.Options) *lab.Host {
	p.t.Helper()
	if _, isTest := p.t.(*testing.T); isTest {
		// This key exchange takes most of a login's CPU time. A benchmark keeps it.
		options.Config = append(slices.Clone(options.Config), "KexAlgorithms -sntrup*")
	}
	host, err := p.lab.Add(name, options)
	must(p.t, err)
	p.hosts[name] = host
	p.writeLocals()
	return host
}

// dropHost takes a host out of local.hosts, and leaves it running.
func (p *project) dropHost(name string) *lab.Host {
	host := p.hosts[name]
	delete(p.hosts, name)
	p.writeLocals()
	return host
}

func (p *project) writeLocals() {
	hosts := map[string]any{}
	for name, h := range p.hosts {
		hosts[name] = map[string]any{"address": h.Address, "port": h.Port, "dir": h.Dir, "host_key": h.HostKey}
	}
	encoded, err := json.Marshal(map[string]any{"locals": map[string]any{
		"hosts": hosts, "user": p.lab.User, "key": p.lab.Key.Private, "key_file": p.lab.KeyFile,
	}})
	must(p.t, err)
	p.write("lab.tf.json", string(encoded))
}

func (p *project) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.dir, name)
}

func (p *project) write(name, content string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	must(p.t, os.WriteFile(p.path(name), []byte(content), 0o644))
}

// script writes an executable file.
func (p *project) script(name, content string) {
	p.t.Helper()
	// A child that another test forks while the file is open would make it busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	p.write(name, content)
	must(p.t, os.Chmod(p.path(name), 0o755))
}

func (p *project) read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(p.path(name))
	must(p.t, err)
	return string(content)
}

func (p *project) remove(name string) {
	p.t.Helper()
	must(p.t, os.RemoveAll(p.path(name)))
}

// copyIn copies a folder, such as one in testdata, into the project.
func (p *project) copyIn(dir string) {
	p.t.Helper()
	must(p.t, os.CopyFS(p.dir, os.DirFS(dir)))
}

// config writes main.tf, with LAB and SSH spelt out.
func (p *project) config(hcl string) { p.write("main.tf", expand(hcl)) }

func expand(hcl string) string {
	return strings.ReplaceAll(strings.ReplaceAll(hcl, " LAB\n", labBlocks+"\n"), " SSH\n", sshBlock+"\n")
}

// site configures the resource ansible_run.site, which runs site.yml on every host, with more attributes.
func (p *project) site(attributes string) {
	p.config("resource \"ansible_run\" \"site\" {\n  playbook = \"site.yml\"\n  " + attributes + "\n  LAB\n}\n")
}

var behindLinks = flag.Bool("links", false, "reach the project, the home and TMPDIR through links, as on a Mac")

// linked returns the name under which Terraform is given a directory.
func (p *project) linked(dir string) string {
	root := filepath.Dir(p.home)
	if rest, inLab := strings.CutPrefix(dir, root+"/"); inLab && *behindLinks {
		return filepath.Join(root, "link", rest)
	}
	return dir
}

func (p *project) environ() []string {
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.linked(p.home), "TMPDIR=" + p.linked(p.tmp),
		"PWD=" + p.linked(p.dir), "XDG_CACHE_HOME=" + cacheHome, "LANG=C.UTF-8",
		"TF_CLI_CONFIG_FILE=" + cliConfig, "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0",
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
	if _, isTest := p.t.(*testing.T); isTest {
		// Together, these halve the time in which Terraform starts and asks the provider. A benchmark goes without.
		env = append(env, "TF_DISABLE_PLUGIN_TLS=1", "GOGC=400")
	}
	return append(env, p.env...)
}

// output is what a command prints, safe to read while it runs.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(b)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// command prepares a program to run in the project, without a terminal. It is killed if the test hangs or ends.
func (p *project) command(program string, args ...string) (*exec.Cmd, *output) {
	ctx, cancel := context.WithTimeout(p.t.Context(), 6*time.Minute)
	p.t.Cleanup(cancel)
	cmd, out := exec.CommandContext(ctx, program, args...), &output{}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.dir, p.environ(), out, out
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 10*time.Second
	return cmd, out
}

// try runs a program, and returns its output and exit status.
func (p *project) try(program string, args ...string) (string, int) {
	p.t.Helper()
	cmd, out := p.command(program, args...)
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return out.String(), cmd.ProcessState.ExitCode()
}

// exec runs a program that must succeed.
func (p *project) exec(program string, args ...string) string {
	p.t.Helper()
	out, status := p.try(program, args...)
	if status != 0 {
		p.t.Fatalf("%s %v: exit status %d\n%s", program, args, status, out)
	}
	return out
}

func (p *project) expect(status int, args ...string) string {
	p.t.Helper()
	out, got := p.try(cli, slices.Insert(args, 1, "-no-color")...)
	if got != status {
		p.t.Fatalf("terraform %v: exit status %d, want %d\n%s\n%s", args, got, status, brief(out), p.logs())
	}
	return out
}

func (p *project) apply(args ...string) string {
	p.t.Helper()
	return p.expect(0, append([]string{"apply", "-auto-approve"}, args...)...)
}

func (p *project) destroy(args ...string) string {
	p.t.Helper()
	return p.apply(append([]string{"-destroy"}, args...)...)
}

// applyFails wants an error that holds each of the texts.
func (p *project) applyFails(texts ...string) string {
	p.t.Helper()
	return p.contains(p.expect(1, "apply", "-auto-approve"), texts...)
}

// planFails wants an error at plan that holds each of the texts.
func (p *project) planFails(texts ...string) string {
	p.t.Helper()
	return p.contains(p.expect(1, "plan"), texts...)
}

func (p *project) planEmpty(args ...string) string {
	p.t.Helper()
	return p.expect(0, append([]string{"plan", "-detailed-exitcode"}, args...)...)
}

// planChanges wants a plan with changes, and saves it as "plan".
func (p *project) planChanges(args ...string) string {
	p.t.Helper()
	return p.expect(2, append([]string{"plan", "-detailed-exitcode", "-out=" + filepath.Join(p.home, "plan")},
		args...)...)
}

// applyPlan applies what planChanges saved.
func (p *project) applyPlan() string {
	p.t.Helper()
	return p.apply(filepath.Join(p.home, "plan"))
}

// startApply starts an apply that the test will watch or interrupt.
func (p *project) startApply(args ...string) (*exec.Cmd, *output) {
	p.t.Helper()
	cmd, out := p.command(cli, append([]string{"apply", "-no-color", "-auto-approve"}, args...)...)
	must(p.t, cmd.Start())
	return cmd, out
}

// logs returns the newest log of each name.
func (p *project) logs() string {
	var all strings.Builder
	paths, _ := filepath.Glob(p.path(".terraform/ansible/*.log"))
	for _, path := range paths {
		if _, err := os.Readlink(path); err == nil {
			content, _ := os.ReadFile(path)
			all.Write(content[max(0, len(content)-1<<20):])
		}
	}
	return all.String()
}
