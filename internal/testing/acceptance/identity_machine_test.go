//go:build machine

package acceptance

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// The hosts are whole Debian systems, on which the playbooks start and stop a service, and tell a balancer.
func TestAccMachine_renameReplacementRemovalAndDestroy(t *testing.T) {
	p := newProject(t, "bastion")
	bastion, machines := p.dropHost("bastion"), map[string]*lab.Machine{}
	for _, id := range []string{"lb", "one", "two", "three"} {
		var err error
		machines[id], err = p.lab.AddMachine("../../../.tools/rootfs")
		must(t, err)
	}
	const member = `lineinfile: {path: /srv/members, line: "{{ ansible_host }}", create: true, state: %s}, delegate_to: lb`
	const service = `start-stop-daemon --oknodo --pidfile /run/web.pid --make-pidfile --remove-pidfile `
	p.write("site.yml", `- {hosts: "!lb", gather_facts: false, become: true, serial: 1, tasks: [
  {command: "`+service+`--start --background --exec /usr/bin/sleep -- 9999"},
  {copy: {content: up, dest: /srv/state}}, {`+fmt.Sprintf(member, "present")+`}]}`)
	p.write("down.yml", `- {hosts: "!lb", gather_facts: false, become: true, serial: 1, tasks: [
  {`+fmt.Sprintf(member, "absent")+`}, {command: "`+service+`--stop"}, {copy: {content: down, dest: /srv/state}}]}`)
	configure := func(hosts map[string]string) {
		var lines string
		for name, id := range hosts {
			lines += fmt.Sprintf("%s = { address = %q, port = %d, instance_id = %q }\n", name, machines[id].Address,
				machines[id].Port, id)
		}
		p.config(fmt.Sprintf(`
resource "ansible_run" "site" {
  playbook = "site.yml"
  hosts    = {
%s}
  on_host_removed { playbook = "down.yml" }
  on_destroy { playbook = "down.yml" }
  ssh {
    user        = %q
    private_key = local.key
    bastion {
      address = %q
      port    = %d
      user    = local.user
    }
  }
}`, lines, lab.MachineUser, bastion.Address, bastion.Port))
	}
	wantServing := func(ids ...string) {
		t.Helper()
		members := strings.Fields(p.read(machines["lb"].ChangedFile("/srv/members")))
		for _, id := range []string{"one", "two", "three"} {
			state, _ := os.ReadFile(machines[id].ChangedFile("/srv/state"))
			if want := slices.Contains(ids, id); (string(state) == "up") != want ||
				slices.Contains(members, machines[id].Address) != want {
				t.Errorf("%s is %q, and the members are %v", id, state, members)
			}
		}
	}
	configure(map[string]string{"lb": "lb", "web1": "one", "web2": "two"})
	p.apply()
	configure(map[string]string{"lb": "lb", "web-1": "one", "web2": "three"})
	p.contains(p.apply(), "renamed host web1 to web-1", "on the old machine of web2")
	wantServing("one", "three")
	configure(map[string]string{"lb": "lb", "web-1": "one"})
	p.apply()
	wantServing("one")

	must(t, bastion.Stop())
	p.contains(p.expect(1, "destroy", "-auto-approve"), "failed at the bastion")
	wantServing("one")
	must(t, bastion.Start())
	p.destroy()
	wantServing()
}
