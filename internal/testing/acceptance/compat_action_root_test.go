//go:build root

package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestAccCompat_actionLogsInAndBecomesWithPasswordFiles(t *testing.T) {
	p := newProject(t)
	host := p.addHost("web-1", lab.Options{Accounts: true})
	must(t, host.Authorize())
	p.write("password", lab.Password+"\n")
	p.write("wrong", "not-the-one\n")
	p.write("hosts", fmt.Sprintf("web-1 ansible_host=%s ansible_port=%d\n", host.Address, host.Port))
	p.write("site.yml", play(`{shell: "echo $(id -un)${SUDO_USER:+-by-sudo}", register: me}`,
		fmt.Sprintf(`{shell: "echo {{ me.stdout }} >> %s/runs", become: false}`, host.Dir)))
	p.config(strings.Join([]string{
		compatAction("login", `become_user = "root"`),
		compatAction("sudo", "become = true\nbecome_password_file = \"password\""),
		compatAction("su", "become = true\nbecome_password_file = \"password\"\nbecome_method = \"su\"\n"+
			fmt.Sprintf("become_user = %q", lab.Admin)),
		compatAction("wrong", "become = true\nbecome_password_file = \"wrong\""),
	}, ""))
	p.write("main.tf", strings.ReplaceAll(p.read("main.tf"), "config {",
		fmt.Sprintf("config {\nuser = %q\nconnection_password_file = \"password\"", lab.Sudoer)))
	p.write("ansible.cfg", "[defaults]\nallow_world_readable_tmpfiles = true\n")

	out := p.invokeInOrder("login", "sudo", "su")
	p.wantRuns("web-1", lab.Sudoer, "root-by-sudo", lab.Admin)
	out += p.contains(p.expect(1, "apply", "-auto-approve", "-invoke=action.ansible_playbook_run.wrong"), "password")
	p.wantRunCount("web-1", 3)
	p.lacks(out+p.logs(), lab.Password, "not-the-one")
}
