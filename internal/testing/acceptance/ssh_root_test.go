//go:build root

package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestAccCore_passwordsForLoginSudoAndSu(t *testing.T) {
	p := newProject(t)
	for _, name := range []string{"own", "shared", "su"} {
		must(t, p.addHost(name, lab.Options{Accounts: true}).Authorize())
	}
	p.write("password", lab.Password)
	p.write("site.yml", play(`{command: id -un, register: me}`,
		`{copy: {content: "{{ me.stdout }}", dest: "{{ dir }}/whoami", mode: "0644"}}`))
	p.siteWithSSH(fmt.Sprintf("user = %q\npassword_wo = file(\"password\")\nwait_timeout = \"5s\"", lab.Sudoer), `
      password        = host.key == "own" ? file("password") : null
      become_password = host.key == "own" ? file("password") : null`, `
  become     = true
  group_vars = { shared = { ansible_become_password = file("password") }, su = { ansible_become_method = "su", ansible_become_password = file("password") } }
  host_vars  = { for name, host in local.hosts : name => { dir = host.dir } }`)
	p.apply()
	for name := range p.hosts {
		p.wantFile(name, "whoami", "root")
	}
	p.wantNothingLeft()
}

func TestAccSSH_wrongOrMissingPasswordIsAnErrorAndNoPrompt(t *testing.T) {
	p := newProject(t)
	p.addHost("web-1", lab.Options{Accounts: true})
	p.write("site.yml", play(`{command: id}`))
	p.write("ansible.cfg", "[privilege_escalation]\nbecome_ask_pass = true\n")
	p.siteWithSSH(fmt.Sprintf("user = %q\nprivate_key = local.key", lab.Sudoer), "", "become = true")
	p.applyFails("Missing sudo password")
	must(t, p.hosts["web-1"].Authorize())
	p.siteWithSSH(fmt.Sprintf("user = %q\npassword = \"not-the-one\"\nwait_timeout = \"1s\"", lab.Guest), "", "")
	p.lacks(p.applyFails("the login to lab-guest@", "was rejected"), "not-the-one")
}

func (p *project) subnet() string {
	subnet, err := p.lab.Subnet()
	must(p.t, err)
	return subnet
}

// privateSite is a bastion that only forwards, and a host that only the bastion can reach.
func (p *project) privateSite(name, subnet string, key lab.Key) (bastion, private *lab.Host) {
	edge, err := p.lab.Namespace()
	must(p.t, err)
	inside, err := p.lab.Namespace()
	must(p.t, err)
	front, err := p.lab.Connect("", edge, p.subnet())
	must(p.t, err)
	back, err := p.lab.Connect(edge, inside, subnet)
	must(p.t, err)
	bastion = p.addHost("bastion-"+name, lab.Options{
		Namespace: edge, Address: front.Far, Port: 2222, Accounts: true,
		Config: []string{"ForceCommand /bin/false", "PermitTTY no", "MaxSessions 0", "AllowUsers " + lab.Guest},
	})
	must(p.t, bastion.Authorize(key.Public))
	return bastion, p.addHost(name, lab.Options{Namespace: inside, Address: back.Far, Port: 22})
}

func TestAccCore_onePrivateAddressBehindTwoBastions(t *testing.T) {
	p := newProject(t)
	key, err := lab.NewKey()
	must(t, err)
	p.write("bastion_key", key.Private)
	subnet := p.subnet()
	p.privateSite("east", subnet, key)
	p.privateSite("west", subnet, key)
	p.write("site.yml", play(`{shell: 'echo "$LAB_HOST {{ site }}" >> "$LAB_DIR/runs"'}`))
	// A shared control socket would send both runs to one machine.
	p.write("ansible.cfg", "[ssh_connection]\nssh_args = -o ControlMaster=auto -o ControlPersist=60s -o ControlPath="+
		p.home+"/%h-%r\n")
	p.env = []string{"SHELL=/usr/sbin/nologin"}
	config := `
resource "ansible_run" "site" {
  for_each   = toset(["east", "west"])
  playbook   = "site.yml"
  extra_vars = { site = each.key }
  host {
    name    = "app"
    address = local.hosts[each.key].address
  }
  ssh {
    user         = local.user
    private_key  = local.key
    wait_timeout = "3s"
    bastion {
      address        = local.hosts["bastion-${each.key}"].address
      port           = 2222
      user           = "lab-guest"
      private_key_wo = file("bastion_key")
      host_key       = local.hosts["bastion-${each.key}"].host_key
    }
  }
}`
	p.config(config)
	p.apply()
	p.wantRuns("east", "east", "east")
	p.wantRuns("west", "west", "west")
	p.wantNothingLeft()

	config = strings.Replace(config, "{ site =", "{ again = 1, site =", 1)
	must(t, p.hosts["west"].Stop())
	p.config(strings.Replace(config, `local.hosts["bastion-${each.key}"].host_key`,
		`local.hosts["bastion-west"].host_key`, 1))
	p.applyFails("the host key of the bastion "+p.hosts["bastion-east"].Address+" has changed",
		"through the bastion "+p.hosts["bastion-west"].Address, "at the bastion:", "Connection refused")
}

func TestAccSSH_synchronizeGetsTheKeyTheBastionAndThePin(t *testing.T) {
	p := newProject(t)
	bastion, _ := p.privateSite("app", p.subnet(), p.lab.Key)
	p.dropHost("bastion-app")
	p.write("files/tree/a", "one")
	ssh := fmt.Sprintf("%swait_timeout = \"5s\"\nbastion {\naddress = %q\nport = 2222\nuser = %q\n}", login,
		bastion.Address, lab.Guest)
	p.siteWithSSH(ssh, "", "extra_vars = { dir = local.hosts.app.dir }")
	p.write("site.yml", play(`{ansible.posix.synchronize: {src: tree, dest: "{{ dir }}"}}`))
	p.apply()
	p.wantFile("app", "tree/a", "one")
	p.planEmpty()
	p.write("files/tree/b", "two")
	p.planReruns(site, "files/tree/b")

	p.write("site.yml", play(`{ansible.posix.synchronize: {src: tree, dest: "{{ dir }}"}, delegate_to: localhost}`))
	p.apply()
	p.wantFile("app", "tree/b", "two")

	p.rebuild("app")
	p.write("files/tree/c", "three")
	p.applyFails("has changed")
	p.wantFile("app", "tree/c", "")
}
