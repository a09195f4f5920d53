package acceptance

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// trial is a run of playbooks from testdata/transport on the hosts a and b.
type trial struct {
	playbooks []string
	// options are those of host a. With accounts, the run logs in as lab.Admin.
	options lab.Options
	// user logs in to a whole machine, in place of lab.MachineUser.
	user string
	// ownModuleUtils keeps the directory that library/probe.py needs. With it, no module's zip comes from the cache.
	ownModuleUtils bool
	// before runs ahead of the apply, and after once it has succeeded.
	before, after func(p *project, transport string)

	// failing lists the tasks that must fail or be unreachable, so that two broken runs do not pass as alike.
	failing []string
	// journal is what the tasks must have added to that file on host a: each of them once.
	journal string
	// stats matches the log's account of the fast transport.
	stats string
}

// plain stands for ansible-playbook by itself, where a transport is named.
const plain = "plain"

// compare wants the same results and files from the fast transport as from plain Ansible.
func (tr trial) compare(t *testing.T) { compareTransports(t, tr.run) }

func compareTransports(t *testing.T, run func(t *testing.T, transport string) map[string]string) {
	t.Parallel()
	var usual, fast map[string]string
	t.Run("transport", func(t *testing.T) {
		t.Run(plain, func(t *testing.T) { usual = run(t, plain) })
		t.Run("auto", func(t *testing.T) { fast = run(t, "auto") })
	})
	if usual == nil || fast == nil {
		t.Fatal("there is nothing to compare")
	}
	all := maps.Clone(usual)
	maps.Copy(all, fast)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if want, got := usual[name], fast[name]; want != got {
			same := 0
			for same < min(len(want), len(got)) && want[same] == got[same] {
				same++
			}
			from := max(0, same-200)
			t.Errorf("%s differs\nplain: %.600s\nauto:  %.600s", name, want[from:], got[from:])
		}
	}
}

// run returns every task's result and every file in the hosts' work directories, by name.
func (tr trial) run(t *testing.T, transport string) map[string]string {
	p := newProject(t, "b")
	a := p.addHost("a", tr.options)
	p.copyIn("testdata/transport")
	for name, host := range p.hosts {
		work := filepath.Join(host.Dir, "work")
		must(t, os.Mkdir(work, 0o777))
		must(t, os.Chmod(work, 0o777))
		p.write("host_vars/"+name+".yml", fmt.Sprintf("lab_dir: %q\naccounts: %q\n", host.Dir, host.AccountFile("")))
	}
	user := p.lab.User
	if tr.options.Accounts {
		user = lab.Admin
	}
	seen := tr.apply(p, transport, p.endpoints(), user)
	p.wantFile("a", "work/journal", tr.journal)
	for _, host := range []*lab.Host{a, p.hosts["b"]} {
		must(t, describeFiles(host, seen))
	}
	if tr.after != nil {
		tr.after(p, transport)
	}
	return seen
}

// endpoint is where a host's sshd listens.
type endpoint struct {
	Address string `json:"address"`
	Port    int    `json:"port"`
}

func (p *project) endpoints() map[string]endpoint {
	endpoints := map[string]endpoint{}
	for name, host := range p.hosts {
		endpoints[name] = endpoint{host.Address, host.Port}
	}
	return endpoints
}

// plainAnsible runs site.yml with ansible-playbook alone, and returns its output and exit status.
func (p *project) plainAnsible(hosts map[string]endpoint, user string, args ...string) (string, int) {
	var inventory, known strings.Builder
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		fmt.Fprintf(&inventory, "%s ansible_host=%s ansible_port=%d\n", name, hosts[name].Address, hosts[name].Port)
		known.WriteString(p.exec("ssh-keyscan", "-t", "ed25519", "-p", fmt.Sprint(hosts[name].Port),
			hosts[name].Address))
	}
	p.write(p.home+"/known_hosts", known.String())
	p.write(p.home+"/hosts.ini", inventory.String())
	sockets, err := os.MkdirTemp("/tmp", "plain") // A socket's path must be short.
	must(p.t, err)
	defer func() {
		// The connections end with the lab's hosts.
		must(p.t, os.RemoveAll(sockets))
	}()
	return p.try("env", append([]string{
		"ANSIBLE_SSH_CONTROL_PATH_DIR=" + sockets,
		"ANSIBLE_SSH_COMMON_ARGS=-o UserKnownHostsFile=" + p.home + "/known_hosts",
		"ansible-playbook", "-i", p.home + "/hosts.ini", "-u", user, "--private-key", p.lab.KeyFile, "site.yml",
	}, args...)...)
}

// apply runs the playbooks, and returns every task's result.
func (tr trial) apply(p *project, transport string, hosts map[string]endpoint, user string) map[string]string {
	t := p.t
	if !tr.ownModuleUtils {
		p.remove("module_utils")
	}
	p.write("site.yml", "- import_playbook: "+strings.Join(tr.playbooks, "\n- import_playbook: ")+"\n")
	p.env = append(p.env, "RECORD="+p.home+"/results", "TERM=vt100")
	if tr.before != nil {
		tr.before(p, transport)
	}
	var out string
	if transport == plain {
		p.write(p.home+"/vars.yml", fmt.Sprintf("password: !unsafe %q", lab.Password))
		out, _ = p.plainAnsible(hosts, user, "-e", "@"+p.home+"/vars.yml") // Some tasks are meant to fail.
	} else {
		encoded, err := json.Marshal(hosts)
		must(t, err)
		p.config(fmt.Sprintf(`
provider "ansible" { transport = %q }
resource "ansible_run" "site" {
  playbook   = "site.yml"
  extra_vars = { password = %q }
  on_failure = "continue"
  hosts      = %s
  ssh {
    user        = %q
    private_key = local.key
  }
}`, transport, lab.Password, encoded, user))
		out = p.apply()
	}

	if _, err := os.Stat(p.home + "/results"); err != nil {
		t.Fatalf("no task ran:\n%s", out)
	}
	seen, failing := p.taskResults()
	if !slices.Equal(failing, tr.failing) {
		t.Fatalf("failing tasks are %q, want %q\n%s\n%s", failing, tr.failing, brief(out), p.logs())
	}
	stats := regexp.MustCompile(`transport: (.*)`).FindStringSubmatch(p.logs())
	if transport == "auto" && (stats == nil || !regexp.MustCompile("^"+tr.stats+"$").MatchString(stats[1])) {
		t.Errorf("the log says %q, want %q", stats, tr.stats)
	}
	if off := regexp.MustCompile(`.* (is off with|are off:) ansible-core .*`).FindString(p.logs()); off != "" {
		t.Errorf("a part of the fast transport does not fit this Ansible: %s", off)
	}
	return seen
}

// incidental matches what differs between any two runs.
var incidental = regexp.MustCompile(strings.Join([]string{
	`"(start|end|delta|ansible_job_id|results_file)": "[^"]*"`,
	`"elapsed": \d+`,
	`127(\.\d+){3}`,
	`(link/)?(tmp/tf-ansible-\d+|home/\.ansible)/tmp`,
	`tf-ansible-\d+`,
	`ansible-(tmp|local)-[\w.-]+(/(tmp|\.)\w{8}\b)?`,
	`"_original_basename": "(tmp|\.)\w{8}"`,
}, "|"))

// documented matches the differences that the performance guide lists.
var documented = regexp.MustCompile(strings.Join([]string{
	// ssh's own farewell after a module that crashed.
	`"module_stderr": "((Shared c|C)onnection to \S+ closed\.\\r\\n)?"`,
	// The frames of a traceback that lie outside the module, and the name of its zip.
	`Traceback \(most recent call last\):.*?/probe\.py`,
	`/ansible_\w*payload_\w+/ansible_\w*payload\.zip`,
	// Why a host is unreachable, once its connection is lost.
	`"msg": "[^"]*(Failed to connect to the host via ssh|The connection to the host was lost).*"`,
}, "|"))

// taskResults reads what callback_plugins/record.py wrote.
func (p *project) taskResults() (results map[string]string, failing []string) {
	results = map[string]string{}
	text := p.read(filepath.Join(p.home, "results"))
	for name, host := range p.hosts {
		text = strings.ReplaceAll(text, filepath.Dir(host.Dir), "/"+name)
	}
	count := map[string]int{}
	for line := range strings.Lines(strings.ReplaceAll(text, filepath.Dir(p.home), "/lab")) {
		var entry struct{ Host, Task, Outcome string }
		must(p.t, json.Unmarshal([]byte(line), &entry))
		if entry.Outcome != "ok" {
			failing = append(failing, entry.Task)
		}
		indented, err := json.MarshalIndent(decodeJSON(p.t, line), "", "")
		must(p.t, err)
		count[entry.Host]++
		name := fmt.Sprintf("task %02d on %s (%s)", count[entry.Host], entry.Host, entry.Task)
		results[name] = incidental.ReplaceAllString(documented.ReplaceAllString(string(indented), "…"), "…")
	}
	return results, failing
}

func describeFiles(host *lab.Host, into map[string]string) error {
	return filepath.Walk(filepath.Join(host.Dir, "work"), func(path string, info fs.FileInfo, err error) error {
		var content []byte
		if err == nil && !info.IsDir() {
			content, err = os.ReadFile(path)
		}
		if err != nil {
			return err
		}
		owner := info.Sys().(*syscall.Stat_t)
		name := "file " + host.Name + strings.TrimPrefix(path, host.Dir)
		into[name] = fmt.Sprintf("%v %d:%d %x", info.Mode(), owner.Uid, owner.Gid, sha256.Sum256(content))
		return nil
	})
}
