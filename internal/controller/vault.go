package controller

import (
	"context"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// decrypt sends the content of a vault as the job's one output.
func (a *attempt) decrypt(ctx context.Context) error {
	password := "--vault-password-file=" + a.job.VaultPasswordFile
	if a.job.Vault.ID != "" {
		password = "--vault-id=" + a.job.Vault.ID + "@" + a.job.VaultPasswordFile
	}
	content, err := a.programs.Output(ctx, "ansible-vault", "decrypt", "--output=-", password, a.job.Vault.File)
	if err == nil {
		a.send(job.Event{Kind: job.Output, Value: content})
	}
	return err
}
