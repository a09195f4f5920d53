package acceptance

import (
	"fmt"
	"path/filepath"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
)

// writeVault encrypts a file with the password open-sesame, which it leaves in vault_pass.txt.
func (p *project) writeVault(name, content string, args ...string) {
	p.t.Helper()
	p.write("vault_pass.txt", "open-sesame\n")
	p.write(name, content)
	if args == nil {
		args = []string{"--vault-password-file=vault_pass.txt"}
	}
	p.exec("ansible-vault", append([]string{"encrypt", name}, args...)...)
}

func TestAccExample_vaultDataSources(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"ansible_vault", "ansible_vault_string"} {
		t.Run(name, func(t *testing.T) {
			e := newExample(t, "data-sources/"+name)
			e.writeVault("vault.yml", "db_password: swordfish\n")
			e.lacks(e.apply(), "swordfish")
			e.checkState(e.hasOutput("db_password", `"swordfish"`))
		})
	}
}

func TestAccExample_ephemeralVaultsLeaveNoPlaintext(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"ansible_vault", "ansible_vault_string"} {
		t.Run(name, func(t *testing.T) {
			e := newReference(t, "ephemeral-resources/"+name)
			e.writeVault("vault.yml", "db_password: swordfish\n")
			e.write("ansible.cfg", "[defaults]\nlog_path = ansible.log\n")
			e.env = append(e.env, "TF_VAR_vault_password=open-sesame", ownCache)
			out := e.planChanges() + e.expect(0, "show", "-json", filepath.Join(e.home, "plan")) + e.applyPlan()
			e.wantFile("web-1", "app.conf", "password=swordfish\n")
			e.lacks(out, "swordfish", "open-sesame")
			if files, status := e.try("grep", "-rl", "--exclude=*.tf", "swordfish", e.dir, e.home, e.tmp); status != 1 {
				t.Errorf("the plaintext is in %s", files)
			}
			e.wantNothingLeft()
		})
	}
}

func TestAccCore_vaultTakesEachKindOfPasswordAndSaysWhatIsWrong(t *testing.T) {
	p := newProject(t)
	p.writeVault("prod.yml", "token: née\r\n-", "--vault-id=prod@vault_pass.txt")
	p.writeVault("binary", "\xff\xfe")
	p.write("plain.yml", "token: in-the-clear\n")
	p.script("print password", "#!/bin/sh\necho open-sesame\n")
	blocks := func(arguments ...string) string {
		var hcl string
		for i, text := range arguments {
			kind := map[bool]string{true: "ansible_vault_string", false: "ansible_vault"}[text[0] == 'c']
			hcl += fmt.Sprintf("data %q \"v%d\" {\n%s\n}\n", kind, i, text)
		}
		return hcl
	}
	const right = "\nvault_password = \"open-sesame\""

	p.config(blocks(
		"vault_file = \"prod.yml\"\nvault_id = \"prod\"\nvault_password_file = \"print password\"",
		`content = "token: !vault |\r\n  ${replace(file("prod.yml"), "\n", "\r\n  ")}"`+right,
	))
	p.apply()
	p.checkState(
		p.has("data.ansible_vault.v0", "yaml", `"token: née\r\n-\n"`),
		p.has("data.ansible_vault_string.v1", "plaintext", `"token: née\r\n-"`),
	)

	p.config(blocks(
		"vault_file = \"prod.yml\"\nvault_password = \"not-it\"", `vault_file = "plain.yml"`+right,
		`content = file("plain.yml")`+right, `vault_file = "binary"`+right, `vault_file = "absent.yml"`+right,
		"vault_file = \"prod.yml\"\nvault_password_file = \"absent\"",
	))
	p.lacks(p.planFails(
		"Wrong vault password", "vault_password: the password does not decrypt the vault", "Not a vault",
		"vault_file: this is not a vault", "content: this is not a vault", "binary data", "absent.yml: no such file",
		"vault_password_file cannot be read",
	), "in-the-clear")

	for _, passwords := range []string{"", right + "\nvault_password_file = \"vault_pass.txt\""} {
		p.config(blocks(`vault_file = "prod.yml"` + passwords))
		p.contains(p.expect(1, "validate"), "Set exactly one of vault_password and vault_password_file")
	}
}

// The wanted schemas are those of ansible/terraform-provider-ansible at commits 3a4aa85 and 6cd97b6.
func TestAccCompat_vaultSchemasAreTheOtherProviders(t *testing.T) {
	p := newProject(t)
	var all tfjson.ProviderSchemas
	must(t, all.UnmarshalJSON([]byte(p.exec(cli, "providers", "schema", "-json"))))
	for name, own := range map[string][2]string{
		"ansible_vault": {"vault_file", "yaml"}, "ansible_vault_string": {"content", "plaintext"},
	} {
		var want tfjson.ProviderSchemas
		must(t, want.UnmarshalJSON(fmt.Appendf(nil, `{"format_version": "1.0", "provider_schemas": {"": {"provider": {
			"block": {"attributes": {
				%q: {"type": "string", "required": true},
				%q: {"type": "string", "computed": true, "sensitive": true},
				"vault_id": {"type": "string", "optional": true},
				"vault_password": {"type": "string", "optional": true, "sensitive": true},
				"vault_password_file": {"type": "string", "optional": true, "sensitive": true}
			}}}}}}`, own[0], own[1])))
		block := want.Schemas[""].ConfigSchema.Block
		sameBlock(t, "data."+name, all.Schemas[source].DataSourceSchemas[name].Block, block)
		sameBlock(t, "ephemeral."+name, all.Schemas[source].EphemeralResourceSchemas[name].Block, block)
	}
}
