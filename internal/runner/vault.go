package runner

import (
	"context"
	"errors"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
)

// ViewVault returns the content of a vaulted file. id may be empty.
func (r *Runner) ViewVault(ctx context.Context, file, id, passwordFile string) (content string, err error) {
	workspace, err := ansible.NewWorkspace()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, workspace.Close()) }()
	session := ansible.Session{Installation: r.Ansible, Workspace: workspace, Dir: r.Root, Env: r.environment(Spec{}, r.Locate(Spec{}))}
	password := "--vault-password-file=" + r.Abs(passwordFile)
	if id != "" {
		password = "--vault-id=" + id + "@" + r.Abs(passwordFile)
	}
	return session.Output(ctx, "ansible-vault", "decrypt", "--output=-", password, r.Abs(file))
}
