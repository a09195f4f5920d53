package acceptance

import (
	"fmt"
	"strings"
	"testing"
)

// compatAction returns an action that runs site.yml on the inventory file hosts.
func compatAction(name, arguments string) string {
	return fmt.Sprintf(`
action "ansible_playbook_run" %q {
  config {
    playbooks       = ["site.yml"]
    inventory_files = ["hosts"]
    %s
  }
}`, name, arguments)
}

// invokeInOrder runs several of the actions in one apply.
func (p *project) invokeInOrder(names ...string) string {
	p.t.Helper()
	p.write("trigger.tf", fmt.Sprintf(`
resource "terraform_data" "trigger" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.ansible_playbook_run.%s]
    }
  }
}`, strings.Join(names, ", action.ansible_playbook_run.")))
	return p.apply()
}

func TestAccCompat_actionTakesVaultPasswordFilesAndMasksThem(t *testing.T) {
	p := newProject(t)
	p.write("prod password", "sesame-of-prod\r\n")
	p.writeVault("default.yml", "first: one\n")
	p.writeVault("prod.yml", "second: two\n", "--vault-id=prod@prod password")
	p.write("hosts", "here ansible_connection=local\n")
	p.write("site.yml", play(`{raw: 'echo {{ first }}-{{ second | default("none") }} >> "$HOME/seen"'}`,
		`{debug: {msg: "{{ lookup('file', 'vault_pass.txt') }} {{ lookup('file', 'prod password') if second is defined else '' }}"}}`))
	const both = "extra_vars_files = [\"default.yml\", \"prod.yml\"]\n"
	p.config(compatAction("file", "extra_vars_files = [\"default.yml\"]\nvault_password_file = \"vault_pass.txt\"") +
		compatAction("ids", both+`vault_ids = ["vault_pass.txt", "prod@prod password"]`) +
		compatAction("lacking", both+`vault_ids = ["prod@prod password"]`))

	out := p.invokeInOrder("file", "ids")
	out += p.contains(p.expect(1, "apply", "-auto-approve", "-invoke=action.ansible_playbook_run.lacking"),
		"Decryption failed")
	if seen := p.read(p.home + "/seen"); seen != "one-none\none-two\n" {
		t.Errorf("the playbook saw %q", seen)
	}
	p.lacks(out+p.logs(), "sesame")
}
