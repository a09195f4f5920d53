package acceptance

import "testing"

func TestAccCompat_playbookExample(t *testing.T) {
	e := newReference(t, "resources/ansible_playbook")
	e.apply()
	e.wantFile("web-1", "app.conf", "port=8080\n")
}

func TestAccCompat_vaultExample(t *testing.T) {
	e := newExample(t, "resources/ansible_vault")
	e.write("vault_pass.txt", "open-sesame\n")
	e.write("vault.yml", "db_password: swordfish\n")
	e.exec("ansible-vault", "encrypt", "--vault-password-file=vault_pass.txt", "vault.yml")
	e.lacks(e.apply(), "swordfish")
	e.checkState(e.hasOutput("db_password", `"swordfish"`))
}

func TestAccCompat_inventoryExample(t *testing.T) {
	e := newExample(t, "data-sources/ansible_inventory")
	e.apply()
	e.write("inventory.json", e.expect(0, "output", "-raw", "inventory"))
	e.contains(e.exec("ansible-inventory", "-i", "inventory.json", "--host", "web-1"), `"ansible_host": "192.0.2.10"`,
		`"http_port": "8080"`)
}

func TestAccCompat_actionExample(t *testing.T) {
	e := newReference(t, "actions/ansible_playbook_run")
	e.apply("-invoke=action.ansible_playbook_run.site")
	e.wantFile("web-1", "app.conf", "port=8080\n")
}
