package acceptance

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestAccTransport_modulesGiveTheSameResults(t *testing.T) {
	trial{
		playbooks:      []string{"modules.yml"},
		ownModuleUtils: true,
		failing:        []string{"A failing command", "Crash", "Time out", "A missing interpreter"},
		journal: "failing\nprobe disturb\nprobe linger\nprobe chatter\nprobe respawn\n" +
			"probe raise\nprobe exit\nprobe kill\nprobe return\nin_shell hello\nraw\nscript world\nasync\ntimeout\n",
		stats: `\d\d modules ran fast \(0 with become\) in 2 sessions; 7 commands fell back to ssh .*`,
		after: func(p *project, transport string) {
			for _, name := range []string{"at-exit", "from-thread", "never-closed"} {
				p.wantFile("a", "work/"+name, "written")
			}
			if transport == "auto" {
				p.wantNothingOnHost("a")
				p.wantNothingLeft()
			}
		},
	}.compare(t)
}

func TestAccTransport_filesAndStrategiesGiveTheSameResults(t *testing.T) {
	large := make([]byte, 24<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	trial{
		playbooks: []string{"files.yml"},
		before: func(p *project, _ string) {
			p.write("sources/empty", "")
			p.write("sources/binary", "\x00\xff\r\n~.\x04"+string(large[:1000]))
			p.write("sources/large", string(large))
		},
		failing: []string{"Copy to nowhere", "Fetch", "An unusable temporary directory"},
		journal: "free a\n",
		stats:   `\d\d modules ran fast \(0 with become\) in 3 sessions; 2 commands fell back to ssh .*`,
		after: func(p *project, _ string) {
			if onHost(p.hosts["a"], "work/fetched/a copy of large") != string(large) {
				p.t.Error("the large file did not come back as it went")
			}
			for name, host := range p.hosts {
				if left, err := os.ReadDir(filepath.Join(host.Dir, "tmp")); err != nil || len(left) > 0 {
					p.t.Errorf("Ansible's temporary directory on %s holds %v, %v", name, left, err)
				}
			}
		},
	}.compare(t)
}

func TestAccTransport_hostsThatShareAForkStayApart(t *testing.T) {
	trial{
		playbooks: []string{"shared.yml"},
		failing:   []string{"Fail on one host"},
		journal:   "first\nsecond\n",
		stats:     `\d\d modules ran fast .* in 2 sessions; 2 commands fell back to ssh .*`,
		after: func(p *project, transport string) {
			shared := onHost(p.hosts["a"], "fork") == onHost(p.hosts["b"], "fork")
			if want := transport == "auto" && p.ansibleIsAtLeast("2.19"); shared != want {
				p.t.Errorf("the hosts shared a fork: %v, want %v", shared, want)
			}
		},
	}.compare(t)
}

func TestAccTransport_killedForkFailsTheRun(t *testing.T) {
	p := newProject(t, "a", "b")
	p.write("site.yml", plays(
		`hosts: all, tasks: [{shell: "kill -9 {{ lookup('file', '/proc/self/stat').split() | first }}"}]`,
	))
	p.site("")
	p.applyFails("A worker was found in a dead state", "The next apply runs the playbook again")
}

// ansibleIsAtLeast compares the version of the Ansible on PATH.
func (p *project) ansibleIsAtLeast(want string) bool {
	about, err := exec.Command("ansible-playbook", "--version").Output()
	must(p.t, err)
	have, err := version.NewVersion(regexp.MustCompile(`\d+\.\d+`).FindString(string(about)))
	must(p.t, err)
	return have.GreaterThanOrEqual(version.Must(version.NewVersion(want)))
}

func TestAccTransport_hostWithoutPythonFallsBack(t *testing.T) {
	trial{
		playbooks: []string{"no_python.yml"},
		// The lab's hosts share this machine's programs, so this one misspells Python in every command.
		options: lab.Options{Config: []string{
			`ForceCommand eval "$(printf %s "$SSH_ORIGINAL_COMMAND" | sed s/python/nothon/g)"`,
		}},
		failing: []string{"Python"},
		journal: "raw\nscript world\nin_shell hello\n",
		stats:   `0 modules ran fast .* in 0 sessions; .*no Python 3.6 or later on the host.*`,
	}.compare(t)
}

func TestAccTransport_restartingHostRunsNoTaskTwice(t *testing.T) {
	trial{
		playbooks: []string{"restart.yml"},
		before: func(p *project, _ string) {
			a := p.hosts["a"]
			p.onRequest(a, "restart", func(string) error { return errors.Join(a.Stop(), a.Start()) })
		},
		failing: []string{"Restart during a task"},
		journal: "before\nbetween\nduring\nafter\n",
		stats:   `5 modules ran fast .*`,
	}.compare(t)
}

func TestAccTransport_killedWorkerRunsNoTaskTwice(t *testing.T) {
	trial{
		playbooks: []string{"killed.yml"},
		before:    func(p *project, _ string) { p.signalWorkerOnRequest("kill", syscall.SIGKILL) },
		failing:   []string{"Kill it during a task"},
		journal:   "between\nduring\nafter\n",
		stats:     `4 modules ran fast .*; 0 commands fell back to ssh`,
		after: func(p *project, _ string) {
			p.contains(p.read(filepath.Join(p.home, "results")), `"outcome": "unreachable"`)
		},
	}.run(t, "auto")
}

func TestAccTransport_silentSessionIsReplacedBeforeATaskIsSent(t *testing.T) {
	trial{
		playbooks: []string{"frozen.yml"},
		before:    func(p *project, _ string) { p.signalWorkerOnRequest("freeze", syscall.SIGSTOP) },
		journal:   "before\nafter\n",
		stats:     `3 modules ran fast .* in 3 sessions; 0 commands fell back to ssh`,
		after: func(p *project, _ string) {
			// Once it thaws, it must find nothing to run.
			for pid := range hostProcesses(p.hosts["a"]) {
				_ = syscall.Kill(int(pid), syscall.SIGCONT) // It may have just ended.
			}
			p.eventually("the end of the worker", 30*time.Second, func() bool {
				return len(hostProcesses(p.hosts["a"])) == 0
			})
			p.wantFile("a", "work/journal", "before\nafter\n")
		},
	}.run(t, "auto")
}

// onRequest acts, until the test ends, whenever a task writes a line to that file on the host, and then removes the
// file.
func (p *project) onRequest(host *lab.Host, name string, act func(line string) error) {
	var watching sync.WaitGroup
	p.t.Cleanup(watching.Wait)
	watching.Go(func() {
		for ; p.t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			if line := onHost(host, name); line != "" {
				if err := errors.Join(act(strings.TrimSpace(line)),
					os.Remove(filepath.Join(host.Dir, name))); err != nil {
					p.t.Error(err)
				}
			}
		}
	})
}

// hostProcesses returns what a host's sessions started, with the arguments of each.
func hostProcesses(host *lab.Host) map[int32][]string {
	found := map[int32][]string{}
	all, _ := process.Processes()
	for _, candidate := range all {
		if environ, _ := candidate.Environ(); slices.Contains(environ, "LAB_DIR="+host.Dir) {
			found[candidate.Pid], _ = candidate.CmdlineSlice()
		}
	}
	return found
}

// signalWorkerOnRequest signals the dispatcher on host a whenever a task writes to that file there.
func (p *project) signalWorkerOnRequest(name string, signal syscall.Signal) {
	host := p.hosts["a"]
	p.onRequest(host, name, func(string) error {
		for pid, argv := range hostProcesses(host) {
			if slices.Contains(argv, "-IS") {
				return syscall.Kill(int(pid), signal)
			}
		}
		return errors.New("no worker is running")
	})
}

// wantNothingOnHost wants the worker's processes and its copy of the last module gone.
func (p *project) wantNothingOnHost(name string) {
	p.t.Helper()
	host := p.hosts[name]
	p.eventually("the end of the worker", 30*time.Second, func() bool { return len(hostProcesses(host)) == 0 })
	// library/probe.py notes where its code was.
	directory := onHost(host, "payload")
	if _, err := os.Stat(directory); directory == "" || !errors.Is(err, os.ErrNotExist) {
		p.t.Errorf("the module's directory %q is still there", directory)
	}
}
