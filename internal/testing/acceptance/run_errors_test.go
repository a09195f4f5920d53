package acceptance

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAccCore_failureNamesHostTaskLineAndCause(t *testing.T) {
	p := newProject(t, "web-1", "web-2", "web-3")
	p.write("site.yml", "- hosts: web\n  gather_facts: false\n  roles: [nginx]\n")
	p.write("roles/nginx/tasks/main.yml", `- command: "false"
  ignore_errors: true
- block: [{fail: {msg: handled}}]
  rescue: [{debug: {msg: rescued}}]
- name: Check the disk
  shell: echo disk-full >&2; exit 3
  when: inventory_hostname == 'web-2'
`)
	p.site("")
	out := p.applyFails("Error: Playbook failed on 1 of 3 hosts",
		`web-2: task "nginx : Check the disk" (roles/nginx/tasks/main.yml:5)`,
		"exit status 3: disk-full", "web-1 and web-3 finished. The next apply runs the playbook again.",
		"Log: .terraform/ansible/site-")
	p.lacks(out, "handled", "Traceback")
	p.checkState(
		p.has(site, "status", `"failed"`), p.has(site, "results/web-2/status", `"failed"`),
		p.has(site, "results/web-1/rescued", `1`), p.has(site, "results/web-1/ignored", `1`),
		p.has(site, "failures",
			`[{"host":"web-2","task":"nginx : Check the disk","message":"exit status 3: disk-full"}]`),
	)
}

func TestAccCore_failureIsNeverRecordedAsDone(t *testing.T) {
	p := newProject(t, "web-1")
	broken := filepath.Join(p.hosts["web-1"].Dir, "broken")
	p.write("site.yml", play(recordRun, `{raw: '! test -e "$LAB_DIR/broken"'}`))
	p.write(broken, "")
	p.site(`extra_vars = { note = "one" }`)
	p.applyFails("Playbook failed")
	p.remove(broken)
	p.apply()

	p.write(broken, "")
	p.site(`extra_vars = { note = "two" }`)
	p.applyFails("Playbook failed")
	p.remove(broken)
	p.apply()
	p.planEmpty()
	p.wantRuns("web-1", "one", "one", "two", "two")
}

func TestAccRun_misspeltGroupListsTheGroups(t *testing.T) {
	p := newProject(t, "web-1", "db-1")
	p.write("site.yml", strings.Replace(recordingPlaybook, "all", "wbe", 1))
	p.site("")
	p.applyFails("Playbook ran no task on any host", "No host matches: wbe", "Groups: all, db, ungrouped and web",
		"allow_no_hosts")
	p.write("site.yml", recordingPlaybook)
	p.site(`limit = ["wbe"]`)
	p.applyFails("Playbook ran no task on any host", "Limit: wbe", "Groups: all, db, ungrouped and web")
	p.site("limit = [\"wbe\"]\nallow_no_hosts = true")
	p.apply()
	p.wantRuns("web-1")
	p.planEmpty()
}

func TestAccRun_missingOrOldAnsibleFailsAtPlan(t *testing.T) {
	p := newProject(t)
	p.write("site.yml", recordingPlaybook)
	p.site("")
	p.write("provider.tf", `provider "ansible" { ansible_bin_dir = "bin" }`)
	p.planFails("ansible-playbook was not found in", "Install ansible-core 2.14 or later", "ansible_bin_dir")
	p.script("bin/ansible-playbook", "#!/bin/sh\necho 'ansible-playbook [core 2.13.13]'\n")
	p.planFails("version 2.13.13 is too old", "Install ansible-core 2.14 or later")
	p.script("bin/ansible-playbook", "#!/bin/sh\necho 'ansible-playbook 2.9.27'\n")
	p.planFails("version 2.9.27 is too old")
	p.remove("provider.tf")
	p.env = []string{"PATH=/nowhere"}
	p.planFails("ansible-playbook was not found on PATH")
}

func TestAccRun_mistakesFailAtPlanOnTheAttribute(t *testing.T) {
	p := newProject(t)
	p.write("site.yml", recordingPlaybook)
	for attributes, want := range map[string]string{
		"host {\n name = \"web-9\"\n address = \"\"\n}":                    `host[0].address: for the host "web-9", the address is empty`,
		"host {\n name = \"a\"\n address = \"-oProxyCommand=x\"\n}":        `is not a host name or an IP address`,
		"host {\n name = \"a\"\n address = \"10.0.0.1/24\"\n}":             `without a prefix length`,
		"host {\n name = \"a\"\n user = \"x\\\" -oProxyCommand=\\\"y\"\n}": `is not a user name`,
		"host {\n name = \"a\"\n port = 70000\n}":                          `host[0].port: this must be a whole number from 1 to 65535`,
		`host { name = "web:1" }`:                                          `as a host and a port`,
		`host { name = "a[0:2]" }`:                                         `as a range of hosts`,
		`extra_vars = ["a"]`:                                               `extra_vars: this must be an object of variables`,
		`group_vars = { web = "x" }`:                                       `group_vars["web"]: this must be an object of variables`,
		`host_vars = { wbe = { a = 1 } }`:                                  `host_vars["wbe"] names the host "wbe", which is not declared`,
		`limit = []`:                                                       `limit: the list is empty, which Ansible would take to mean all hosts`,
		`limit = [" "]`:                                                    `limit[0]: it is empty`,
		`tags = []`:                                                        `tags: the list is empty`,
		`tags = [""]`:                                                      `tags[0]: it is empty`,
		`skip_tags = ["a,b"]`:                                              `holds a comma`,
		`limit = ["@hosts"]`:                                               `as the name of a file`,
		`playbook_content = "- hosts: all"`:                                `playbook is set too`,
		`on_failure = "ignore"`:                                            `"ignore" is not one of "fail", "continue"`,
		`retry_delay = "10"`:                                               `"10" is not a duration`,
		`working_dir = ""`:                                                 `working_dir: this is empty`,
		"on_destroy {}":                                                    `on_destroy: set playbook`,
		"ssh {\n bastion { user = \"x\" }\n}":                              `set the bastion's address`,
		"extra_vars = { a = " + strings.Repeat("[", 70) + strings.Repeat("]", 70) +
			" }": `nested more than 64 levels deep`,
	} {
		p.config("resource \"ansible_run\" \"site\" {\n  playbook = \"site.yml\"\n  " + attributes + "\n}")
		p.planFails(want)
	}
}

func TestAccRun_errorsOutsideTasksAreReadable(t *testing.T) {
	p := newProject(t, "web-1")
	p.site("")
	p.write("library/crash.py",
		"#!/usr/bin/python\nfrom ansible.module_utils.basic import AnsibleModule\nraise ValueError('kaput')\n")
	for playbook, want := range map[string][]string{
		"- hosts: all\n  tasks:\n    - debug: a: b: c\n": {"Playbook could not run", "site.yml"},
		"- hosts: all\n  roles: [absent]\n":              {"Playbook could not run", "absent", "not found"},
		play(`{debug: {msg: "{{ nope }}"}}`): {
			`web-1: task "debug" (site.yml:4)`, "'nope' is undefined",
		},
		play(`{crash: {}}`): {`web-1: task "crash"`, "kaput"},
		play(`{command: "test {{ item }} = a", loop: [a, b]}`): {`item "b": exit status 1`},
		play(`{command: "false", no_log: true}`):               {"no_log hides the cause"},
		play(`{include_tasks: absent.yml}`):                    {"absent.yml"},
		play(`{command: "true", notify: nobody}`):              {"nobody", "not found"},
	} {
		p.write("site.yml", playbook)
		p.lacks(p.applyFails(want...), "Traceback", "printed no error")
	}
	p.remove("site.yml")
	p.applyFails(`playbook: "site.yml" does not exist`)
}

func TestAccRun_hostsAfterASerialAbortAreNotRun(t *testing.T) {
	p := newProject(t, "web-1", "web-2", "web-3")
	p.write("site.yml", strings.Replace(play(recordRun, "{fail: {}, when: inventory_hostname == 'web-2'}"), "  tasks",
		"  serial: 1\n  tasks", 1))
	p.site("")
	p.applyFails("web-2: task", "web-1 finished. Ansible stopped before the end on web-3.")
	p.checkState(p.has(site, "results/web-2/status", `"failed"`), p.has(site, "results/web-3/status", `"not_run"`))
	p.wantRuns("web-3")
}
