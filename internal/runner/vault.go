package runner

import (
	"context"
	"errors"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// ViewVault returns the content of a vaulted file. id may be empty.
func (r *Runner) ViewVault(ctx context.Context, file, id, passwordFile string) (content string, err error) {
	ctx, cancel := r.bound(ctx, 0)
	defer cancel()
	j := r.baseJob(Spec{Purpose: job.Decrypt, VaultPasswordFile: passwordFile})
	j.Vault = job.Vault{File: r.Abs(file), ID: id}
	var failure error
	err = r.control(ctx, &j, new(keyring), func(string) {}, func(e job.Event) {
		if e.Kind == job.Output {
			content, _ = e.Value.(string)
		}
		if e.Ending.Error != "" {
			failure = errors.New(e.Ending.Error)
		}
	})
	return content, errors.Join(err, failure)
}
