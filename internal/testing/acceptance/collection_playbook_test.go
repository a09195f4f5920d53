package acceptance

import (
	"fmt"
	"testing"
)

// writeCollection writes the collection acme.ops, whose playbooks base and leave each record their name through a role.
func (p *project) writeCollection(dir string) {
	p.write(dir+"/galaxy.yml", "{namespace: acme, name: ops, version: 1.0.0, readme: README.md, authors: [acme]}\n")
	p.write(dir+"/README.md", "")
	p.write(dir+"/roles/record/tasks/main.yml", "- "+recordRun+"\n")
	for _, name := range []string{"base", "leave"} {
		p.write(dir+"/playbooks/"+name+".yml", "- {hosts: all, gather_facts: false, roles: [{role: record, note: "+name+
			"}]}\n")
	}
}

func TestAccCollection_playbookRunsByItsNameFromRequirements(t *testing.T) {
	p := newProject(t, "web-1")
	p.writeCollection("source")
	p.write("requirements.yml", "collections: [{name: ./source, type: dir}]\n")
	configure := func(playbook string) {
		p.config(fmt.Sprintf(`
resource "ansible_run" "site" {
  playbook          = %q
  requirements_file = "requirements.yml"
  on_destroy { playbook = "acme.ops.leave" }
  LAB
}`, playbook))
	}
	configure("acme.ops.bsae")
	p.applyFails(`"acme.ops.bsae" is not a file, and no collection that Ansible finds has a playbook of that name`)
	configure("acme.ops.base")
	p.apply()
	p.wantRuns("web-1", "base")
	p.planEmpty()

	configure("acme.ops.leave")
	p.planReruns(site)
	configure("acme.ops.base")
	p.write("acme.ops.base", recordingPlaybook)
	p.apply()
	p.wantRuns("web-1", "base", "ran")
	p.destroy()
	p.wantRuns("web-1", "base", "ran", "leave")
}

func TestAccCollection_playbookInTheProjectIsTrackedAndRunsInTheCompatTypes(t *testing.T) {
	p := newProject(t, "web-1")
	const dir = "vendor/ansible_collections/acme/ops"
	p.writeCollection(dir)
	p.write("ansible.cfg", "[defaults]\ncollections_path = vendor\n")
	p.write("site.yml", recordingPlaybook)
	p.write("hosts", "here ansible_connection=local\n")
	p.env = append(p.env, "LAB_DIR="+p.hosts["web-1"].Dir)
	p.config(`
resource "ansible_run" "site" {
  playbook = "acme.ops.base"
  LAB
}
resource "ansible_playbook" "old" {
  depends_on = [ansible_run.site]
  playbook   = "acme.ops.leave.yml"
  name       = "here ansible_connection=local"
  replayable = false
}
action "ansible_playbook_run" "mixed" {
  config {
    playbooks       = ["acme.ops.base", "site.yml", "acme.ops.leave"]
    inventory_files = ["hosts"]
  }
}`)
	p.apply()
	p.apply("-invoke=action.ansible_playbook_run.mixed")
	p.wantRuns("web-1", "base", "leave", "base", "ran", "leave")
	p.planEmpty()
	p.editReruns(dir+"/playbooks/base.yml", dir+"/roles/record/tasks/main.yml")
}
