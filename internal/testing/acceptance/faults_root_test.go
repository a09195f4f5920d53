//go:build root

package acceptance

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestAccFault_networkCutInMidTask(t *testing.T) {
	p := newProject(t, "web-1")
	namespace, err := p.lab.Namespace()
	must(t, err)
	link, err := p.lab.Connect("", namespace, p.subnet())
	must(t, err)
	p.addHost("web-2", lab.Options{Namespace: namespace, Address: link.Far})
	p.failsInMidTask("auto", func() { must(t, link.Cut()) })
}

// smallDisk mounts a file system of 1 MB, and returns a function that fills it.
func (p *project) smallDisk(dir, options string) (fill func()) {
	must(p.t, os.MkdirAll(dir, 0o755))
	p.exec("mount", "-t", "tmpfs", "-o", "size=1m,"+options, "tmpfs", dir)
	p.t.Cleanup(func() { must(p.t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return func() { _ = os.WriteFile(filepath.Join(dir, "filler"), make([]byte, 2<<20), 0o644) }
}

func TestAccFault_fullDiskOnAHostNamesIt(t *testing.T) {
	p := newProject(t, "web-1", "web-2")
	p.smallDisk(filepath.Join(p.hosts["web-2"].Dir, "data"), "rw")()
	p.write("site.yml", play(
		`{file: {path: "{{ dir }}/data", state: directory}}`,
		`{copy: {content: "{{ 'x' * 100000 }}", dest: "{{ dir }}/data/file"}}`))
	p.site(`host_vars = { for name, host in local.hosts : name => { dir = host.dir } }`)
	p.applyFails("Playbook failed on 1 of 2 hosts", "web-2: task", "No space left on device")
}

func TestAccFault_fullOrReadOnlyFoldersOnTheController(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.smallDisk(p.path("full"), "rw")()
	p.smallDisk(p.path("sealed"), "ro")
	for dir, cause := range map[string]string{"full": "no space left on device", "sealed": "read-only file system"} {
		p.write("provider.tf", `provider "ansible" { log_dir = "`+dir+`" }`)
		p.site(`triggers = "` + dir + `"`)
		p.contains(p.apply(), "The run's log is missing or incomplete", cause)
		p.planEmpty()
	}
	p.wantRuns("web-1", "ran", "ran")

	p.smallDisk(p.tmp, "rw")()
	p.site("")
	p.applyFails("cannot write the run's temporary files", "no space left on device")
}

func TestAccFault_temporaryFolderThatForbidsPrograms(t *testing.T) {
	p := newProject(t)
	must(t, p.addHost("web-1", lab.Options{Accounts: true}).Authorize())
	p.smallDisk(p.tmp, "noexec,size=50m")
	// WSL shows every folder as world-writable, where Ansible ignores ansible.cfg unless it is named.
	must(t, os.Chmod(p.dir, 0o777))
	p.write("ansible.cfg", "[defaults]\nremote_user = "+lab.Guest)
	p.write("password", lab.Password)
	p.write("site.yml", play(`{raw: 'id -un >> "$LAB_DIR/runs"'}`))
	p.siteWithSSH("password = file(\"password\")\nwait_timeout = \"5s\"", "", "")
	p.apply()
	p.wantRuns("web-1", lab.Guest)
}
