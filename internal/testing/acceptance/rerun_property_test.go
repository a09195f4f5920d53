package acceptance

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/seed"
)

var rounds = flag.Int("rounds", 1, "how many times to edit each random project")

// feature is one way to use files. In its texts, @ stands for its own name, and OUT for a path on the host.
type feature struct {
	task string
	// present are there at first. absent would change the result, or only look as if they might.
	present, absent []string
}

func show(expression string) string {
	return `{raw: "printf %s {{ (` + expression + `) | string | quote }} > OUT"}`
}

var features = []feature{
	{
		`{template: {src: "@.j2", dest: "OUT"}}`, []string{"templates/@.j2"},
		[]string{"templates/@.j2.local", "@.j2.local", "@.j2"},
	},
	{show(`lookup('file', '@.txt')`), []string{"@.txt"}, []string{"files/@.txt", "files/@.bak"}},
	{
		show(`query('fileglob', '@/*.txt') | map('basename') | sort`), []string{"files/@/a.txt"},
		[]string{"files/@/b.txt", "files/@/c.md"},
	},
	{
		show(`lookup('file', lookup('first_found', ['files/@-a.txt', 'files/@-b.txt']))`), []string{"files/@-b.txt"},
		[]string{"files/@-a.txt", "files/@-c.txt"},
	},
	{
		show(`[(BASE ~ '/@.txt') is file, (BASE ~ '/@.txt') is link, (BASE ~ '/@') is directory]`), nil,
		[]string{"@.txt", "@/a.txt"},
	},
	{
		show(`lookup('file', '@-' ~ inventory_hostname ~ '.txt')`), []string{"files/@-web-1.txt", "files/@-db-1.txt"},
		[]string{"files/@-none.txt"},
	},
	{
		`{copy: {src: "@/", dest: "OUT/", mode: preserve}}`, []string{"files/@/a.txt"},
		[]string{"files/@/.hidden", "files/@/deep/b.txt"},
	},
	{`{script: "@.sh OUT"}`, []string{"files/@.sh"}, []string{"@.sh"}},
	{`{include_tasks: "@.tasks.yml"}`, []string{"tasks/@.tasks.yml", "@.tasks.yml"}, nil},
	{
		`{block: [{include_vars: {dir: "{{ BASE }}/@", name: loaded}}, ` + show(`loaded`) + `]}`, []string{"@/a.yml"},
		[]string{"@/b.yml"},
	},
	{
		`{block: [{slurp: {src: "{{ BASE }}/@.txt"}, delegate_to: localhost, register: r}, ` + show(`r.content`) + `]}`,
		[]string{"@.txt"}, nil,
	},
	{
		`{block: [{find: {paths: "{{ BASE }}/@", recurse: true}, delegate_to: localhost, register: r}, ` +
			show(`r.matched`) + `]}`,
		[]string{"@/a.txt"}, []string{"@/b.txt", "@/deep/c.txt"},
	},
	{
		`{block: [{stat: {path: "{{ BASE }}/@.txt"}, delegate_to: localhost, register: r}, ` +
			show(`[r.stat.exists, r.stat.xusr | default(0), r.stat.checksum | default(0)]`) + `]}`,
		[]string{"@.txt"}, nil,
	},
	{show(`1 | @`), []string{"filter_plugins/@.py"}, nil},
	{show(`v | default(0)`), nil, nil},
}

// node is a file, or with target a link.
type node struct {
	content, target string
	executable      bool
}

// randomProject is a project that the test can edit at random, and put back.
type randomProject struct {
	*project
	random *rand.Rand
	nodes  map[string]node
	// paths are those that edits choose from.
	paths   []string
	version int
	// playbook is the expression for its path.
	playbook string
}

// contentFor returns new, valid content for a path.
func (r *randomProject) contentFor(path string) string {
	r.version++
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	switch {
	case strings.HasSuffix(path, ".tasks.yml"), strings.HasSuffix(path, "tasks/main.yml"):
		return fmt.Sprintf("- raw: echo %d > {{ dir }}/%s\n", r.version, name)
	case strings.HasSuffix(path, ".yml"):
		return fmt.Sprintf("v: %d\n", r.version)
	case strings.HasSuffix(path, ".j2"):
		return fmt.Sprintf("%d {%% include '%s.j2.local' ignore missing %%}\n", r.version, name)
	case strings.HasSuffix(path, ".sh"):
		return fmt.Sprintf("#!/bin/sh\necho %d > $1\n", r.version)
	case strings.HasSuffix(path, ".py"):
		// Python takes a source for unchanged if it has the same size and is from the same second.
		return fmt.Sprintf("class FilterModule:\n def filters(self):\n  return {%q: lambda _: %q}\n", name,
			strings.Repeat("x", r.version))
	}
	return fmt.Sprintln(r.version)
}

// tasks picks features for a play or a role, and returns their tasks.
func (r *randomProject) tasks(dir, base string, count int) []string {
	var tasks []string
	for _, i := range r.random.Perm(len(features))[:count] {
		r.version++
		name := fmt.Sprintf("f%d", r.version)
		fill := strings.NewReplacer("@", name, "OUT", "{{ dir }}/"+name, "BASE", base).Replace
		tasks = append(tasks, fill(features[i].task))
		for _, path := range features[i].present {
			r.nodes[dir+fill(path)] = node{content: r.contentFor(fill(path))}
		}
		for _, path := range slices.Concat(features[i].present, features[i].absent) {
			r.paths = append(r.paths, dir+fill(path))
		}
	}
	return tasks
}

func newRandomProject(t *testing.T, seed uint64) *randomProject {
	r := &randomProject{
		project: newProject(t, "web-1", "db-1"), random: rand.New(rand.NewPCG(seed, 0)), nodes: map[string]node{},
	}
	r.playbook = []string{`"site.yml"`, `abspath("site.yml")`}[seed%2]
	r.paths = []string{
		"README.md", "group_vars/all.yml", "group_vars/web.yml", "group_vars/db/a.yml", "host_vars/web-1.yml",
		"host_vars/other.yml",
		"roles/unused/tasks/main.yml", "roles/web/tasks/main.yml", "vendor/web/defaults/main.yml",
		"releases/1/vars/main.yml",
		"roles/db",
	}
	r.nodes["ansible.cfg"] = node{content: "[defaults]\nroles_path = vendor\n"}
	r.nodes["roles/db"] = node{target: "../releases/1"}
	r.nodes["releases/2/tasks/main.yml"] = node{content: r.contentFor("tasks/main.yml")}
	for _, role := range []string{"vendor/web/", "releases/1/"} {
		r.nodes[role+"tasks/main.yml"] = node{content: "- " + strings.Join(r.tasks(role, "role_path", 2), "\n- ") +
			"\n"}
	}
	var plays string
	for _, play := range []string{"hosts: web, roles: [web]", "hosts: db, roles: [db]", "hosts: all"} {
		plays += "- {gather_facts: false, " + play + ", tasks: [" + strings.Join(r.tasks("", "playbook_dir", 2), ", ") +
			"]}\n"
	}
	r.nodes["site.yml"] = node{content: plays}
	r.save(nil)
	return r
}

// save brings the disk from an earlier state to the present one.
func (r *randomProject) save(earlier map[string]node) {
	for path, old := range earlier {
		if now, kept := r.nodes[path]; !kept || now != old {
			r.remove(path)
			for dir := filepath.Dir(r.path(path)); os.Remove(dir) == nil; {
				dir = filepath.Dir(dir)
			}
		}
	}
	for path, now := range r.nodes {
		switch old, known := earlier[path]; {
		case known && now == old:
		case now.target != "":
			must(r.t, os.MkdirAll(filepath.Dir(r.path(path)), 0o755))
			must(r.t, os.Symlink(now.target, r.path(path)))
		case now.executable:
			r.script(path, now.content)
		default:
			r.write(path, now.content)
		}
	}
}

// editAtRandom makes one edit, and returns its description and a function that undoes it.
func (r *randomProject) editAtRandom() (string, func()) {
	earlier, path := maps.Clone(r.nodes), r.paths[r.random.IntN(len(r.paths))]
	now, exists := r.nodes[path]
	what := []string{"delete", "edit", "edit", "chmod", "relink"}[r.random.IntN(5)]
	switch {
	case path == "roles/db":
		what, now.target = "relink", map[string]string{"../releases/1": "../releases/2", "../releases/2": "../releases/1"}[now.target]
	case !exists:
		what, now = "add", node{content: r.contentFor(path)}
	case what == "chmod" && now.target == "":
		now.executable = !now.executable
	case what == "relink":
		target := fmt.Sprintf("pool/%d/%s", r.version, filepath.Base(path))
		r.nodes[target], r.paths = node{content: r.contentFor(path)}, append(r.paths, target)
		way, _ := filepath.Rel(filepath.Dir(path), target)
		now = node{target: way}
	case what != "delete":
		what, now = "edit", node{content: r.contentFor(path)}
	}
	r.nodes[path] = now
	if what == "delete" {
		delete(r.nodes, path)
	}
	r.save(earlier)
	return what + " " + path, func() {
		edited := r.nodes
		r.nodes = earlier
		r.save(edited)
	}
}

func (r *randomProject) configure(trigger int) {
	r.config(fmt.Sprintf(`
resource "ansible_run" "site" {
  playbook    = %s
  triggers    = %d
  rerun_hosts = "affected"
  host_vars   = { for name, host in local.hosts : name => { dir = "${host.dir}/out" } }
  LAB
}`, r.playbook, trigger))
}

// maybeMove goes on in another checkout, one time in three. The old one stays, and must not be looked at again.
func (r *randomProject) maybeMove() {
	if r.random.IntN(3) > 0 {
		return
	}
	r.version++
	parents := []string{r.home, r.home + "/.atlantis/repos", r.lab.Dir + "/jobs é"}
	r.checkOutAt(fmt.Sprintf("%s/%d/config", parents[r.random.IntN(len(parents))], r.version))
	r.remove(".git")
	if r.random.IntN(2) == 0 {
		r.write(".git/HEAD", "")
	}
}

// onHosts returns all that runs have left on the hosts.
func (r *randomProject) onHosts() map[string]string {
	files := map[string]string{}
	for name, host := range r.hosts {
		must(r.t, filepath.Walk(host.Dir+"/out", func(path string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				files[name+path[len(host.Dir):]] = fmt.Sprint(info.Mode(), " ", r.read(path))
			}
			return err
		}))
	}
	return files
}

func (r *randomProject) wantForcedRunToChangeNothing(after string) {
	r.t.Helper()
	r.t.Log(after)
	before := r.onHosts()
	r.version++
	r.configure(r.version)
	r.apply()
	for path, now := range r.onHosts() {
		if before[path] != now {
			r.t.Errorf("%s, a forced run changed %s from %q to %q", after, path, before[path], now)
		}
	}
	r.planEmpty()
}

// A longer search: go test ./internal/testing/acceptance -run randomEdits -trials 20 -rounds 3
func TestAccRerun_randomEditsNeverLeaveAHostBehind(t *testing.T) {
	t.Parallel()
	for number := range trials(1) {
		own := seed.Value() + uint64(number)
		t.Run(fmt.Sprint("seed ", own), func(t *testing.T) {
			r := newRandomProject(t, own)
			for _, host := range r.hosts {
				must(t, os.Mkdir(host.Dir+"/out", 0o777))
				must(t, os.Chmod(host.Dir+"/out", 0o777))
			}
			r.configure(0)
			r.apply()
			for range *rounds {
				r.tryEditsThatPlanNothing()
				r.tryAnAffectedRun()
			}
		})
	}
}

// tryEditsThatPlanNothing keeps only such edits, so that one forced run checks them all.
func (r *randomProject) tryEditsThatPlanNothing() {
	var kept []string
	for range 12 {
		what, undo := r.editAtRandom()
		r.maybeMove()
		if _, status := r.try(cli, "plan", "-detailed-exitcode"); status == 0 {
			kept = append(kept, what)
		} else {
			undo()
		}
	}
	r.maybeMove()
	r.planEmpty()
	r.wantForcedRunToChangeNothing(fmt.Sprintf("after %q and an empty plan", kept))
}

func (r *randomProject) tryAnAffectedRun() {
	for range 10 {
		what, undo := r.editAtRandom()
		r.maybeMove()
		out, status := r.try(cli, "apply", "-no-color", "-auto-approve")
		if status != 0 { // The edit has broken the playbook.
			undo()
			what += " and its undoing"
			out = r.apply()
		}
		r.maybeMove()
		r.planEmpty()
		if !strings.Contains(out, "0 changed, 0 destroyed") {
			r.wantForcedRunToChangeNothing("after " + what + " and a run on the affected hosts")
			return
		}
	}
}
