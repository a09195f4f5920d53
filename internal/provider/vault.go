package provider

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/compat"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// vaultType is ansible_vault or ansible_vault_string. Each is a data source and an ephemeral resource, with the
// schema that it has in the ansible/ansible provider.
type vaultType struct {
	name, description       string
	input, inputDescription string
	result                  string
}

var (
	vaultFile = vaultType{
		name: "ansible_vault", description: "Decrypts a file that `ansible-vault` encrypted.",
		input: "vault_file", inputDescription: "The encrypted file's path, from Terraform's directory.",
		result: "yaml",
	}
	vaultString = vaultType{
		name: "ansible_vault_string", description: "Decrypts a text that `ansible-vault` encrypted.",
		input: "content",
		inputDescription: "The encrypted text, which starts with `$ANSIBLE_VAULT`. " +
			"It may be indented, and follow `!vault |`, as `ansible-vault encrypt_string` prints it.",
		result: "plaintext",
	}
)

func (v vaultType) attributes() attributes {
	return attributes{
		v.input:               requiredText(v.inputDescription),
		"vault_id":            text("The vault ID that the password is for."),
		"vault_password":      secret("The password. Set either this or `vault_password_file`."),
		"vault_password_file": secret("The path of a file that holds the password, or of a program that prints it."),
		v.result: schema.StringAttribute{
			Computed: true, Sensitive: true, MarkdownDescription: "The decrypted content.",
		},
	}
}

func (v vaultType) decode(n tfvalue.Node) runner.Vault {
	password, passwordFile := n.Get("vault_password"), n.Get("vault_password_file")
	vault := runner.Vault{Password: password.String(notBlank), PasswordFile: passwordFile.String(notBlank)}
	if password.IsSet() == passwordFile.IsSet() && !password.IsUnknown() && !passwordFile.IsUnknown() {
		n.Fail("Invalid combination of arguments",
			errors.New("set exactly one of vault_password and vault_password_file"))
	}
	vault.ID = n.Get("vault_id").String(func(id string) error {
		if strings.ContainsAny(id, "@;\r\n") {
			return errors.New("a vault ID cannot hold an @, a semicolon or a line break")
		}
		return nil
	})
	if v == vaultFile {
		vault.File = n.Get(v.input).String(notBlank)
	} else {
		vault.Content = n.Get(v.input).String()
	}
	return vault
}

func (v vaultType) validate(config tfsdk.Config) diag.Diagnostics {
	reader := new(tfvalue.Reader)
	v.decode(reader.Root(tfvalue.Decode(config.Raw)))
	return reader.Diagnostics
}

// decrypt returns the configuration with its result.
func (v vaultType) decrypt(ctx context.Context, e *shared, config tfsdk.Config) (tftypes.Value, diag.Diagnostics) {
	reader := new(tfvalue.Reader)
	n := reader.Root(tfvalue.Decode(config.Raw))
	vault := v.decode(n)
	reader.Diagnostics.Append(e.requireKnownSettings()...)
	if reader.Diagnostics.HasError() {
		return config.Raw, reader.Diagnostics
	}
	plaintext, err := e.runner.Decrypt(ctx, vault)
	switch {
	case errors.Is(err, runner.ErrNotAVault):
		n.Get(v.input).Fail("Not a vault", err)
	case errors.Is(err, runner.ErrWrongVaultPassword) && vault.PasswordFile != "":
		n.Get("vault_password_file").Fail("Wrong vault password", err)
	case errors.Is(err, runner.ErrWrongVaultPassword):
		n.Get("vault_password").Fail("Wrong vault password", err)
	default:
		n.Fail("Cannot read the vault", err)
	}
	if v == vaultFile {
		plaintext = compat.AsViewed(plaintext)
	}
	return tfvalue.With(config.Raw.Type(), config.Raw, map[string]any{v.result: plaintext}), reader.Diagnostics
}
