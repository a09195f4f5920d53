package acceptance

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestAccExample_slicesSeeTheWholeInventory(t *testing.T) {
	e := newExample(t, "slices", "web-1", "web-2", "web-3")
	e.setHosts("web", "web-1", "web-2", "web-3")
	e.apply()
	var files []string
	for name, host := range e.hosts {
		e.wantFile(name, "peers", "web-1 web-2 web-3\n")
		files = append(files, fmt.Sprintf(`%q: "%s/peers"`, name, host.Dir))
	}
	e.checkState(e.hasOutput("peers_files", "{"+strings.Join(files, ",")+"}"))
	e.contains(e.logs(), "slice 1 of 2: web-1 and web-3", "slice 2 of 2: web-2", "DONE: 3 hosts changed")
	e.write("main.tf", strings.Replace(e.read("main.tf"), "slices = 2", "slices = 3", 1))
	e.planKeeps("ansible_run.fleet")
	e.wantNothingLeft()
}

func TestAccCore_slicesRunOnControllersOfEveryKind(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("site.yml", play(saveJSON("seen", "[ansible_play_hosts, groups.web]"),
		`{copy: {content: "{{ inventory_hostname }}", dest: "{{ playbook_dir }}/{{ inventory_hostname }}.txt"}, delegate_to: localhost}`))
	p.site("slices = 3")
	p.apply()
	for name := range p.hosts {
		p.wantJSON(name, "seen", fmt.Sprintf(`[[%q], ["web-1", "web-2"]]`, name))
		p.contains(p.read(name+".txt"), name)
	}
	p.contains(p.logs(), "slice 2 of 2: web-2")
	p.planEmpty()
}

// slicedOnFiles holds the arguments of a run on the hosts of an inventory file, which need no sshd.
func slicedOnFiles(playbook string) string {
	return fmt.Sprintf(`
  playbook        = %q
  inventory_files = ["hosts"]
  slices          = 2
  extra_vars      = { ansible_connection = "local" }
`, playbook)
}

func TestAccSlices_splitEverySourceAndMakeOneRun(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("hosts", "[db]\ndb-1\n[web]\nweb-2\n[idle]\nidle-1\n[all:vars]\nansible_connection=local\n")
	p.write("host_vars/web-1.yml", "ansible_connection: ssh\n")
	p.script("plugin", "#!/bin/sh\necho '{\"web\": {\"hosts\": [\"web-3\"]}, \"_meta\": {\"hostvars\": {}}}'\n")
	p.write("site.yml", `
- hosts: db
  gather_facts: false
  tasks:
    - raw: sleep 1; echo ready > {{ root }}/db
- hosts: web
  gather_facts: false
  serial: "{{ batch | default('100%') }}"
  tasks:
    # The plays keep their order, and each host waits for one of the other slice, so both run at once.
    - raw: >-
        cat {{ root }}/db || exit; touch {{ root }}/{{ inventory_hostname }};
        for i in $(seq 600); do [ -e {{ root }}/web-1 -a -e {{ root }}/web-2 ] && exit; sleep 0.1; done; false
    - set_stats: {data: {count: 1, with: "{{ {inventory_hostname: ansible_play_hosts | sort} }}"}, aggregate: true}
    - set_stats: {data: {all: "{{ groups.web | sort }}"}}
    - {debug: {}, run_once: true, tags: never}
`)
	p.site("slices = 2\ninventory_files = [\"hosts\", \"plugin\"]\nextra_vars = { root = \"" + p.home + "\" }")
	p.apply()
	p.checkState(p.has(site, "outputs", `{"count": 3, "all": ["web-1", "web-2", "web-3"],
		"with": {"web-1": ["web-1", "web-3"], "web-2": ["web-2"], "web-3": ["web-1", "web-3"]}}`),
		p.has(site, "results/db-1/status", `"changed"`), p.has(site, "results/idle-1/status", `"not_run"`),
		p.has(site, "host_keys/web-1", strconv.Quote(p.hosts["web-1"].HostKey)))
	if log := p.logs(); strings.Count(log, "PLAY ") != 2 || !strings.Contains(log, "PLAY web (3 hosts)") {
		t.Errorf("want each play once in the log:\n%s", log)
	}
	p.planEmpty()
	p.editReruns("host_vars/web-1.yml")
}

func TestAccSlices_failuresEndThePlaybookAsOnOneController(t *testing.T) {
	p := newProject(t)
	p.write("hosts", "[db]\ndb-1\ndb-2\n[web]\nweb-1\nweb-2\n")
	p.write("site.yml", `
- {hosts: db, gather_facts: false, tasks: [{name: Check, raw: "test ! -e {{ inventory_hostname }}.broken"}]}
- {hosts: web, gather_facts: false, tasks: [{name: Deploy, raw: "echo {{ inventory_hostname }} >> deployed"}]}
`)
	p.config(`action "ansible_run" "site" {` + "\nconfig {" + slicedOnFiles("site.yml") + "}\n}")
	invoke := func(texts ...string) string {
		p.write("deployed", "")
		p.contains(p.expect(1, "apply", "-auto-approve", "-invoke=action.ansible_run.site"), texts...)
		return fmt.Sprint(slices.Sorted(strings.FieldsSeq(p.read("deployed"))))
	}

	// db-1 is its slice's only host in that play.
	p.write("db-1.broken", "")
	got := invoke("PLAY db (db-1 and db-2)", "Check: 1 failed, 1 changed", "Deploy: 2 changed",
		"Playbook failed on 1 of 4 hosts", "db-2, web-1 and web-2 finished")
	if got != "[web-1 web-2]" {
		t.Errorf("with one db host left, the playbook went on to %s", got)
	}

	p.write("hosts", "[db]\ndb-1\n[web]\nweb-1\nweb-2\n")
	if got := invoke("Ansible stopped before the end on web-1 and web-2"); got != "[]" {
		t.Errorf("with no db host left, the playbook went on to %s", got)
	}
}

func TestAccSlices_lostSliceFailsItsOwnHostsAndTheyStayDue(t *testing.T) {
	p := newProject(t, "web-1", "web-2", "web-3")
	p.write("site.yml", `
- hosts: all
  gather_facts: false
  vars: {fork: "{{ lookup('pipe', 'echo $PPID') }}"}
  tasks:
    - raw: test ! -e "$LAB_DIR/slow" || { echo {{ fork }} > "$LAB_DIR/fork"; sleep 120; }
`+recordingPlaybook)
	p.site("slices = 2\nrerun_hosts = \"changed\"")
	p.apply()

	p.write(p.hosts["web-2"].Dir+"/slow", "")
	p.site("slices = 2\nrerun_hosts = \"changed\"\nextra_vars = { note = \"new\" }")
	cmd, out := p.startApply()
	p.awaitFile("web-2", "fork")
	must(t, controllerOf(t, onHost(p.hosts["web-2"], "fork")).Kill())
	if cmd.Wait() == nil {
		t.Fatalf("the apply succeeded:\n%s", out)
	}
	p.contains(out.String(), "Controller was lost", "In slice 2 of 2 (web-2)", "web-1 and web-3 finished")

	p.remove(p.hosts["web-2"].Dir + "/slow")
	p.apply()
	for name := range p.hosts {
		p.wantRuns(name, "ran", "new")
	}
	p.planEmpty()
}

func TestAccSlices_refusedHostKeyStopsEverySlice(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.write("site.yml", recordingPlaybook)
	p.site("slices = 2")
	p.apply()

	must(t, p.hosts["web-2"].Stop())
	must(t, p.hosts["web-2"].NewHostKey())
	must(t, p.hosts["web-2"].Start())
	p.write("site.yml", play(fmt.Sprintf(
		`{raw: 'for i in $(seq 600); do grep -qs "web-2: unreachable" %s && break; sleep 0.1; done; sleep 1'}`,
		p.path(".terraform/ansible/site.log")), recordRun))
	p.lacks(p.applyFails("Host key was not accepted", "In slice 2 of 2 (web-2)"), "In slice 1")
	p.wantRuns("web-1", "ran")
}

func TestAccCore_slicesRefuseWhatTheyWouldChange(t *testing.T) {
	p := newProject(t)
	p.write("hosts", "a\nb\n")
	const first = `{raw: "touch ran"}`
	p.write("early.yml", play(first)+`
- {name: Batches, hosts: all, serial: 1, max_fail_percentage: 0, any_errors_fatal: true, roles: [join]}
- {name: Local, hosts: localhost}
- hosts: all
  tasks:
    - {name: Never reached, ansible.builtin.include_tasks: tasks/more.yml}
    - block: [{name: Slowly, debug: {}}]
      throttle: 1
      rescue: [{name: Stop, meta: end_play, throttle: 0}]
  handlers: [{name: Reload, debug: {}, run_once: "{{ once }}"}]
- {name: Nobody, hosts: nobody, serial: 1}
`)
	p.write("roles/join/tasks/main.yml", "- {name: Register, add_host: {name: c}}\n")
	p.write("tasks/more.yml", "- include_role: {name: elect}\n")
	p.write("roles/elect/tasks/main.yml", "- include_tasks: vote.yml\n")
	p.write("roles/elect/tasks/vote.yml", "- {name: Vote, debug: {}, run_once: true}\n- include_tasks: vote.yml\n")
	p.write("late.yml", play(`{include_tasks: "{{ 'once' }}.yml"}`))
	p.write("once.yml", "- {name: Sort, group_by: {key: x}}\n- "+first+"\n")

	p.config(`resource "ansible_run" "site" {` + slicedOnFiles("early.yml") + "}")
	p.lacks(p.applyFails(
		`serial in the play "Batches" (early.yml:6)`, `max_fail_percentage in the play "Batches"`,
		`any_errors_fatal in the play "Batches"`, `add_host in the task "join : Register"`,
		`a play on localhost in the play "Local"`, `run_once in the task "elect : Vote" (roles/elect/tasks/vote.yml:1)`,
		`throttle in the task "Slowly"`, `meta: end_play in the task "Stop"`, `run_once in the task "Reload"`,
	), "Nobody", "any_errors_fatal in the task")
	p.config(`resource "ansible_run" "site" {` + slicedOnFiles("late.yml") + "}")
	p.applyFails(`group_by in the task "Sort"`)
	if _, status := p.try("test", "-e", "ran"); status == 0 {
		t.Error("a task ran")
	}
}

// controllerOf returns the controller that a process descends from.
func controllerOf(t *testing.T, id string) *process.Process {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(id))
	must(t, err)
	for candidate := (&process.Process{Pid: int32(pid)}); ; {
		if command, _ := candidate.Cmdline(); command == job.ControllerName {
			return candidate
		}
		candidate, err = candidate.Parent()
		must(t, err)
	}
}

func TestAccSlices_driftUnreachableHostsStrictAndCtrlC(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	const settings = "slices = 2\ndetect_drift = true\non_unreachable = \"continue\"\nrerun_hosts = \"changed\"\n" +
		"host_vars = { for name, host in local.hosts : name => { dir = host.dir } }\n"
	p.write("provider.tf", `provider "ansible" { strict = true }`)
	p.write("site.yml", play(`{debug: {}, run_once: true}`))
	p.site(settings)
	p.planFails(`run_once in the task "debug"`)

	p.write("site.yml", play(`{copy: {content: x, dest: "{{ dir }}/kept"}}`)+
		play(`{raw: 'test ! -e "$LAB_DIR/slow" || { echo > "$LAB_DIR/waiting"; sleep 120; }'}`)+recordingPlaybook)
	p.apply()
	p.remove(p.hosts["web-2"].Dir + "/kept")
	p.write(p.hosts["web-1"].Dir+"/slow", "")
	p.contains(p.planChanges(), "web-2")

	// The slice of web-2 waits for the next play, or is about to.
	p.site(settings + `extra_vars = { note = "new" }`)
	cmd, out := p.startApply("-refresh=false")
	p.awaitFile("web-1", "waiting")
	must(t, cmd.Process.Signal(os.Interrupt))
	if cmd.Wait() == nil {
		t.Fatalf("the apply succeeded:\n%s", out)
	}
	p.contains(out.String(), "Playbook was interrupted")
	p.wantNothingLeft()

	must(t, p.hosts["web-1"].Stop())
	p.write("main.tf", strings.Replace(p.read("main.tf"), `"30s"`, `"1s"`, 1))
	p.contains(p.apply("-refresh=false"), "Some hosts could not be reached")
	p.wantRuns("web-1", "ran")
	p.wantRuns("web-2", "ran", "new")
}
