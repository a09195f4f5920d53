package acceptance

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// handlerPlaybook changes a file and notifies two handlers, and then checks it. On each host, the check fails while
// there is a file "broken", once for a file "flaky", and hangs while there is a file "slow". The hosts record checks
// and handlers.
const handlerPlaybook = `
- name: Earlier
  hosts: all
  gather_facts: false
  tasks: [{meta: flush_handlers}]
  handlers: [{name: Restart, raw: 'echo wrong-play >> "$LAB_DIR/runs"'}]
- name: Configure
  hosts: all
  gather_facts: false
  pre_tasks: [{meta: flush_handlers}]
  tasks:
    - name: Write
      raw: 'cd "$LAB_DIR"; grep -qs {{ version }} conf || { echo {{ version }} > conf; echo new; }'
      register: written
      changed_when: "'new' in written.stdout"
      notify: [Restart, reload]
    - name: Check
      raw: 'cd "$LAB_DIR"; echo > checking; while test -e slow; do sleep 0.1; done; ! rm flaky && ! test -e broken && echo checked >> runs'
    - meta: flush_handlers
    - raw: 'echo last >> "$LAB_DIR/runs"'
  handlers:
    - {name: Restart, raw: 'echo restarted >> "$LAB_DIR/runs"'}
    - {name: Reload, listen: reload, raw: 'echo reloaded >> "$LAB_DIR/runs"'}
`

func (p *project) takeRuns(host string, notes ...string) {
	p.t.Helper()
	p.wantRuns(host, notes...)
	p.remove(filepath.Join(p.hosts[host].Dir, "runs"))
}

func TestAccCore_notifiedHandlersSurviveAFailedCreateARetryAndAFailedUpdate(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	whole := []string{"checked", "restarted", "reloaded", "last"}
	p.write("site.yml", handlerPlaybook)
	p.site(`extra_vars = { version = "one" }`)
	repair := p.breakHost("web-2")
	p.applyFails("Playbook failed on 1 of 2 hosts")
	p.checkState(p.has(site, "pending_handlers", `{"web-2":["Reload","Restart"]}`))
	p.takeRuns("web-1", whole...)
	p.takeRuns("web-2")

	// The replacement of the tainted resource gets them, and so does its second attempt.
	repair()
	p.write(filepath.Join(p.hosts["web-2"].Dir, "flaky"), "")
	p.site("extra_vars = { version = \"one\" }\nretries = 1\nretry_delay = \"0s\"")
	p.apply()
	p.takeRuns("web-1", "checked", "last", "checked", "last")
	p.takeRuns("web-2", whole...)

	// The repair renames the task and drops a handler. The other then runs at the play's last flush.
	p.site(`extra_vars = { version = "two" }`)
	repair = p.breakHost("web-2")
	p.applyFails("Playbook failed on 1 of 2 hosts")
	repair()
	p.write("site.yml", strings.NewReplacer("name: Write", "name: Save", "name: Reload", "name: Other").Replace(
		handlerPlaybook))
	p.contains(p.apply(), "Pending handlers were dropped", "Reload: web-2")
	p.takeRuns("web-2", "checked", "last", "restarted")
	p.checkState(p.has(site, "pending_handlers", `{}`))
	p.planEmpty()
}

func TestAccHandlers_surviveAnInterruptionButNotCreateBeforeDestroy(t *testing.T) {
	p := newProject(t, "web-1")
	slow := filepath.Join(p.hosts["web-1"].Dir, "slow")
	p.write("site.yml", handlerPlaybook)
	p.write(slow, "")
	p.site("extra_vars = { version = \"one\" }\nlifecycle { create_before_destroy = true }")
	cmd, _ := p.startApply()
	p.awaitFile("web-1", "checking")
	must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
	_ = cmd.Wait()
	p.checkState(p.has(site, "pending_handlers", `{"web-1":["Reload","Restart"]}`))
	p.breakHost("web-1")()
	p.remove(slow)
	p.contains(p.apply(), "Pending handlers of a deleted run", "Restart: web-1")
}

func TestAccCore_carriedHandlersOutlastTagsAndSeeTheirChange(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", `
- hosts: all
  gather_facts: false
  tags: web
  tasks:
    - {copy: {content: "{{ version }}", dest: "{{ dir }}/conf"}, register: conf, notify: Restart}
    - {stat: {path: "{{ dir }}/app"}, register: app}
    - {copy: {content: x, dest: "{{ dir }}/app"}, when: not app.stat.exists, register: got, notify: Unpack}
    - {raw: '! test -e "$LAB_DIR/broken"'}
  handlers:
    - {name: Restart, raw: 'echo restarted >> "$LAB_DIR/runs"', when: conf is changed}
    - {name: Unpack, raw: "ls {{ got.dest }}"}
- {hosts: all, gather_facts: false, tags: db, tasks: [{raw: "true"}]}
`)
	const always = "on_failure = \"continue\"\nextra_vars = { version = 1, dir = local.hosts.web-1.dir }\n"
	p.site(always)
	repair := p.breakHost("web-1")
	p.apply()
	repair()
	p.site(always + `skip_tags = ["web"]`)
	p.contains(p.apply(), "Pending handlers were left out", "Restart: web-1")
	p.planEmpty()

	p.site(always)
	p.contains(p.apply(), "Pending handlers were dropped", "Unpack: web-1")
	p.apply()
	p.planEmpty()
	p.wantRuns("web-1", "restarted")
}
