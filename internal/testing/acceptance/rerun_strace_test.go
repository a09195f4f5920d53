package acceptance

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
)

// systemCall matches a line of strace -y: the call, the directory that a relative path starts at, and the path.
var systemCall = regexp.MustCompile(`(?m)^(\w+)\((?:(?:AT_FDCWD|\d+)(?:<([^>]*)>)?, )?"([^"]+)"(.*)$`)

const broadTasks = `
    - {slurp: {src: "{{ playbook_dir }}/local/slurped"}, delegate_to: localhost}
    - {find: {paths: "{{ playbook_dir }}/local/found", recurse: true}, delegate_to: localhost}
    - {stat: {path: "{{ playbook_dir }}/local/absent"}, delegate_to: localhost}
    - {community.general.archive: {path: "{{ playbook_dir }}/local/packed", dest: "{{ playbook_dir }}/packed.tgz"}, delegate_to: localhost}
    - {unarchive: {src: packed.tgz, dest: "{{ dir }}"}}
    - {ansible.posix.synchronize: {src: local/synced/, dest: "{{ dir }}/synced"}}
    - include_vars: {dir: local/vars}
    - {own_module: {}}
    - include_role: {name: acme.own.linked}
    - debug: {msg: "{{ [lookup('first_found', ['none', 'motd']), 'local/flag' is file, lookup('template', 'optional.j2'), 1 | acme.own.same] }}"}
    - include_role: {name: installed}
    - include_vars: ~/shared/vars.yml
    - {copy: {src: ~/.ssh/id.pub, dest: "{{ dir }}/id.pub"}}
    - {template: {src: ~/shared/a.j2, dest: "{{ dir }}/a"}}
    - {script: ~/shared/a.sh}
    - debug: {msg: "{{ [lookup('file', '~/.config/a'), lookup('ini', 'a', file='~/shared/a.ini', section='s')] }}"}
`

// strace is a witness that shares no code with the observer.
func TestAccRerun_everyPathThatAnsibleDependsOnIsInTheRecord(t *testing.T) {
	p := newProject(t, "web-1")
	p.copyIn("testdata/rerun")
	p.write("site.yml", p.read("site.yml")+broadTasks[1:])
	collection := "collections/ansible_collections/acme/own/"
	for name, content := range map[string]string{
		"local/slurped": "", "local/found/deep/a": "", "local/packed/a": "", "local/synced/deep/a": "",
		"local/vars/a.yml":      "a: 1",
		"templates/optional.j2": "{% include 'absent.j2' ignore missing %}", "hosts.d/hosts": "[web]\nweb-1\n",
		"hosts.d/host_vars/web-1.yml": "b: 1",
		"ansible.cfg": "[defaults]\ninventory = hosts.d\nlog_path = ansible.log\nroles_path " +
			"= vendor:~/.ansible/roles\n",
		"library/own_module.py": "#!/usr/bin/python\nfrom ansible.module_utils.basic import " +
			"AnsibleModule\nfrom ansible.module_utils import own\nAnsibleModule({}).exit_json()\n",
		"module_utils/own.py":                 "",
		collection + "plugins/filter/same.py": "class FilterModule:\n def filters(self):\n  return {'same': str}\n",
		"releases/1/tasks/main.yml":           "- debug: {}",
		collection + "roles/.keep":            "",
	} {
		p.write(name, content)
	}
	for name, content := range map[string]string{
		".ansible/roles/installed/tasks/main.yml": "- debug: {}", ".ssh/id.pub": "", ".config/a": "",
		"shared/vars.yml": "c: 1",
		"shared/a.j2":     "{% include 'b.j2' %}", "shared/b.j2": "", "shared/a.sh": "#!/bin/sh\n",
		"shared/a.ini": "[s]\na=1\n",
	} {
		p.write(filepath.Join(p.home, name), content)
	}
	must(t, os.Symlink(p.path("releases/1"), p.path(collection+"roles/linked")))

	trace := filepath.Join(p.home, "trace")
	for _, program := range []string{"ansible-playbook", "ansible-config"} {
		real, err := exec.LookPath(program)
		must(t, err)
		// With -D, strace is not the parent, and so does not wait for the ssh connections that stay open.
		p.script(filepath.Join(p.home, "bin", program),
			"#!/bin/sh\nexec strace -D -ff --seccomp-bpf -y -s 4096 -e trace=%file -e signal=none -o "+trace+" "+real+
				" \"$@\"\n")
	}
	p.env = []string{"PATH=" + filepath.Join(p.home, "bin") + ":" + os.Getenv("PATH")}
	p.site("var_files = [\"extra.yml\"]\nuse_configured_inventory = true\nextra_vars = { dir = local.hosts.web-1.dir }")
	p.apply()
	p.planEmpty()

	recorded, dirs := p.recordedFiles()
	leftOut := regexp.MustCompile(strings.Join([]string{
		// Row 1: log_path, and the provider's own files.
		`^ansible\.log$`, `^\.terraform/ansible/`,
		// Row 2: these are in the record under their arguments.
		`^(site\.yml|ansible\.cfg|extra\.yml)$`,
		// Row 3: made by the run, and gone again.
		`^credentials/\w+\.ansible_lockfile$`, `^\.ansible_tmp`,
		// Row 4: a tool's files.
		`(^|/)__pycache__(/|$)`, `^~/bin/`, `^~/\.ansible/tmp/`,
		// realpath only asks whether these are links. The files that they lead to are recorded by Ansible's names for
		// them.
		`^(vendor|releases|releases/1)$`,
	}, "|"))
	// The way to a path tells nothing that the path itself does not, unless it leads through a link.
	leadsToARecordedPath := func(name string) bool {
		_, err := os.Readlink(p.path(name))
		return err != nil && slices.ContainsFunc(sortedNames(recorded), func(key string) bool {
			return strings.HasPrefix(key, name+"/")
		})
	}

	// A directory that was listed or sent records the absence of every other name in it.
	isCovered := func(name string) bool {
		_, err := os.Lstat(p.path(name))
		return err != nil && slices.ContainsFunc(dirs, func(dir track.Dir) bool {
			return dir.Pattern == "" && strings.HasPrefix(name, dir.Path+"/")
		})
	}

	touched := p.tracedPaths(trace)
	for _, name := range sortedNames(touched) {
		entry, isRecorded := recorded[name]
		switch {
		case leftOut.MatchString(name):
		case strings.HasPrefix(name, "~/") && !touched[name]: // Outside the project, only content counts.
		case !isRecorded && !leadsToARecordedPath(name) && !isCovered(name):
			t.Errorf("%s was touched, and is not in the record", name)
		case touched[name] && entry.Kind == "file" && entry.Content == "":
			t.Errorf("%s was read, and its content is not in the record", name)
		}
	}
	for _, name := range []string{
		"local/slurped", "local/synced/deep/a", "library/own_module.py", "motd", "~/shared/b.j2",
	} {
		if !touched[name] {
			t.Errorf("strace did not see that %s was read", name)
		}
	}
	t.Logf("strace saw %d paths, and the record has %d", len(touched), len(recorded))
}

// recordedFiles returns the paths and the directories in the record of the only resource.
func (p *project) recordedFiles() (map[string]track.Entry, []track.Dir) {
	var memory struct {
		Files struct {
			Packed struct {
				Keys, Contents []string
				Entries        []track.Entry
				Dirs           []track.Dir
			}
		}
	}
	must(p.t, json.Unmarshal([]byte(p.memory()), &memory))
	record, entries := memory.Files.Packed, map[string]track.Entry{}
	for i, key := range record.Keys {
		record.Entries[i].Content = record.Contents[i]
		entries[key] = record.Entries[i]
	}
	return entries, record.Dirs
}

// tracedPaths returns the paths in strace's files that are in the project or the home, each with whether it is a file
// that was opened for reading.
func (p *project) tracedPaths(trace string) map[string]bool {
	touched := map[string]bool{}
	files, _ := filepath.Glob(trace + ".*")
	for _, file := range files {
		cwd := p.dir
		for _, call := range systemCall.FindAllStringSubmatch(p.read(file), -1) {
			path := call[3]
			if call[2] != "" && !filepath.IsAbs(path) {
				path = filepath.Join(call[2], path)
			} else if !filepath.IsAbs(path) {
				path = filepath.Join(cwd, path)
			}
			if call[1] == "chdir" {
				cwd = path
			}
			info, err := os.Stat(path)
			isRead := err == nil && !info.IsDir() && strings.HasPrefix(call[1], "open") &&
				strings.Contains(call[4], "O_RDONLY")
			for dir, start := range map[string]string{p.dir: "", p.home: "~/"} {
				if name, isInside := strings.CutPrefix(filepath.Clean(path), dir+"/"); isInside {
					touched[start+name] = touched[start+name] || isRead
				}
			}
		}
	}
	return touched
}

func sortedNames[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
