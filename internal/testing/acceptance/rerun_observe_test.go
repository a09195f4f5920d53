package acceptance

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAccCore_whatLocalTasksReadCountsAndWhatTheyMakeDoesNot(t *testing.T) {
	p := newProject(t, "web-1")
	for _, name := range []string{"ca.pem", "found/a", "touched", "src/a", "tool.sh"} {
		p.write(name, "old")
	}
	p.write("app.tar", "")
	p.exec("tar", "cf", p.path("app.tar"), "-C", p.dir, "src")
	local := func(task string) string { return "{" + task + ", delegate_to: localhost}" }
	p.write("site.yml", play(
		local(`slurp: {src: ca.pem}, environment: {PYTHONPATH: /nowhere}`),
		local(`find: {paths: found}`),
		local(`file: {path: touched, state: touch}`),
		local(`tempfile: {state: directory}, register: t`),
		local(`unarchive: {src: "{{ playbook_dir }}/app.tar", dest: "{{ t.path }}", remote_src: true}`),
		local(`shell: 'test -z "$PYTHONPATH" && mkdir -p out && date +%N > out/built'`),
		`{debug: {msg: "{{ lookup('file', 'touched', 'out/built', t.path ~ '/src/a') }}"}}`,
		`{copy: {src: tool.sh, dest: "{{ dir }}/tool.sh", mode: preserve}}`,
	))
	p.site("extra_vars = { dir = local.hosts.web-1.dir }")
	p.apply()

	temporary, _ := filepath.Glob(p.tmp + "/ansible.*")
	for _, name := range append(temporary, "out") {
		p.remove(name)
	}
	p.planEmpty()

	for _, name := range []string{"ca.pem", "found/b", "app.tar", "out/built"} {
		p.write(name, "new")
	}
	p.remove("touched")
	must(t, os.Chmod(p.path("tool.sh"), 0o755))
	p.planReruns(site, `- "ca.pem"`, `- "found/b"`, `- "app.tar"`, `- "out/built"`, `- "touched"`, `- "tool.sh"`)
}

func TestAccCore_affectedRunsOnlyTheHostsThatDependOnAFile(t *testing.T) {
	p := newProject(t, "web-1", "web-2", "db-1")
	p.write("site.yml", `
- {hosts: web, gather_facts: false, roles: [web], tasks: [{debug: {msg: "{{ lookup('file', inventory_hostname) }}"}}]}
- {hosts: db, gather_facts: false, roles: [db]}`)
	p.write("roles/web/tasks/main.yml", "- "+recordRun)
	p.write("roles/db/tasks/main.yml", "- include_tasks: more.yml")
	p.write("roles/db/tasks/more.yml", "- "+recordRun)
	p.write("files/web-1", "")
	p.write("files/web-2", "")
	p.site(`rerun_hosts = "affected"`)
	p.apply()

	p.write("roles/db/tasks/more.yml", "- "+recordRun+" # edited")
	p.write("files/web-2", "edited")
	p.planReruns(site, "On 2 of 3 hosts: db-1 and web-2")
	p.applyPlan()
	p.planEmpty()
	p.write("roles/web/defaults/main.yml", "note: new")
	p.apply()
	p.wantRuns("web-1", "ran", "new")
	p.wantRuns("web-2", "ran", "ran", "new")
	p.wantRuns("db-1", "ran", "ran")
	p.edit("group_vars/db.yml", func() { p.planReruns(site, "group_vars/db.yml. On all 3 hosts") })
}

func TestAccCore_requirementsAreInstalledAgainWhenTheirFilesChange(t *testing.T) {
	p := newProject(t, "web-1")
	// The ansible package has this collection too.
	p.write("src/galaxy.yml", "{namespace: ansible, name: posix, version: 0.0.1, readme: README.md, authors: [tests]}")
	p.write("src/README.md", "")
	p.write("requirements.yml", "collections: [{name: ./src, type: dir}]\nroles: [{include: more.yml}]")
	p.write("more.yml", "[]")
	p.write("site.yml", "- {hosts: all, gather_facts: false, roles: [ansible.posix.ours]}")
	p.site(`requirements_file = "requirements.yml"`)
	for _, version := range []string{"v1", "v2"} {
		p.write("src/roles/ours/tasks/main.yml", `- raw: echo `+version+` >> "$LAB_DIR/runs"`)
		p.apply()
	}
	p.wantRuns("web-1", "v1", "v2")
	p.planEmpty()
	p.editReruns("more.yml", "src/roles/ours/files/new")
}

func TestAccRerun_aFileThatTheCheckoutLacksNamesTheRemedies(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("keys/Acme-9911.pem", "old")
	p.write("address", "")
	p.write("site.yml", play(`{debug: {msg: "{{ lookup('file', 'address', 'keys/' ~ tenant | title ~ '.pem') }}"}}`))
	secret := `secret_vars_wo = { tenant = join("-", ["acme", "9911"]) }`
	p.site(secret)
	p.apply()

	// A write-only value in a path reaches neither state nor the plan, and the file still counts.
	p.lacks(p.memory(), "9911")
	p.edit("keys/Acme-9911.pem", func() { p.lacks(p.planReruns(site, `- "keys"`), "Acme-9911") })

	p.remove("address")
	p.site(secret + "\nignore_files = [\"address\"]")
	p.planKeeps(site)
	p.site(secret)
	for range 2 {
		p.planReruns(site, "address: it is missing", "ignore_files", "as a value")
		p.contains(p.expect(1, "apply", filepath.Join(p.home, "plan")), "which this checkout lacks", "ignore_files")
	}
}

func TestAccRerun_aListOfFilesThatIsCutShortFailsTheRun(t *testing.T) {
	p := newProject(t, "web-1")
	// For the rest of one task's fork, no file can grow, as on a full disk.
	p.write("filter_plugins/full.py", `import resource
class FilterModule:
    def filters(self):
        return {"fill": lambda name: resource.setrlimit(resource.RLIMIT_FSIZE, (1, 1)) or name}`)
	p.write("motd", "")
	p.write("site.yml", play(`{debug: {msg: "{{ lookup('file', 'motd' | fill) }}"}}`))
	p.site("")
	p.applyFails("could not be written in full", "TMPDIR")
}
