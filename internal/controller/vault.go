package controller

import (
	"context"
	"errors"
	"unicode/utf8"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

// decrypt sends the plaintext of a vault, which reaches no file.
func (a *attempt) decrypt(ctx context.Context) error {
	vault, passwordFile := a.job.Vault, a.job.VaultPasswordFile
	if passwordFile == "" {
		passwordFile = a.write("vault/password", "vault_password", []byte(vault.Password))
	}
	password := "--vault-password-file=" + passwordFile
	if vault.ID != "" {
		password = "--vault-id=" + vault.ID + "@" + passwordFile
	}
	file := a.write("vault/content", "the vault", []byte(vault.Content))
	if err := a.programs.Workspace.Err(); err != nil {
		return err
	}
	plaintext, err := a.programs.Output(ctx, "ansible-vault", "decrypt", "--output=-", password, file)
	if err != nil {
		return err
	}
	if !utf8.ValidString(plaintext) {
		return errors.New("the vault holds binary data, and a Terraform string must be UTF-8; encrypt it in Base64")
	}
	a.send(event.Plaintext{Text: plaintext})
	return nil
}
