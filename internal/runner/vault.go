package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

// The two failures of Decrypt that are the vault's own.
var (
	ErrNotAVault          = errors.New("this is not a vault")
	ErrWrongVaultPassword = errors.New("the password does not decrypt the vault")
)

// Vault is a vaulted file or text, and one of the two ways to give its password. ID may be empty.
type Vault struct {
	File, Content              string
	ID, Password, PasswordFile string
}

// Decrypt returns a vault's plaintext. It writes no log.
func (r *Runner) Decrypt(ctx context.Context, vault Vault) (plaintext string, err error) {
	ctx, cancel := r.bound(ctx, 0)
	defer cancel()
	j := r.baseJob(Spec{Purpose: job.Decrypt, VaultPasswordFile: vault.PasswordFile})
	j.Vault, j.VaultPasswords = job.Vault{ID: vault.ID, Password: vault.Password}, nil
	if j.Vault.Content, err = r.readVault(vault); err != nil {
		return "", err
	}
	if _, err := os.Stat(j.VaultPasswordFile); vault.PasswordFile != "" && err != nil {
		// Without the path, which may be the password, given in the wrong argument.
		return "", fmt.Errorf("vault_password_file cannot be read: %w (paths start at %s)", errors.Unwrap(err), r.Root)
	}

	progress := func(line string) {
		if r.Progress != nil {
			r.Progress("[vault] " + line)
		}
	}
	controller, err := r.For(Spec{}).start(ctx, j, progress)
	if err != nil {
		return "", err
	}
	var failure string
	err = control(ctx, controller, new(keyring).answer, func(e event.Event) {
		switch e := e.(type) {
		case event.Plaintext:
			plaintext = e.Text
		case event.End:
			failure = e.Error
		}
	})
	switch {
	case err != nil:
		return "", err
	case strings.Contains(failure, "Decryption failed"): // ansible-vault has one exit status for all failures.
		return "", fmt.Errorf(`%w: ansible-vault says "Decryption failed"`, ErrWrongVaultPassword)
	case failure != "":
		return "", errors.New(failure)
	}
	return plaintext, nil
}

// readVault returns the vault's text as ansible-vault wants it.
func (r *Runner) readVault(vault Vault) (string, error) {
	if vault.File == "" {
		return cleanVault(yamlTag.ReplaceAllString(vault.Content, ""))
	}
	content, err := os.ReadFile(r.Abs(vault.File))
	if err != nil {
		return "", err
	}
	return cleanVault(string(content))
}

var (
	// yamlTag is what `ansible-vault encrypt_string` prints before a vault.
	yamlTag     = regexp.MustCompile(`\A\s*(\S+:\s+)?!vault\s+\|[-+]?`)
	vaultHeader = regexp.MustCompile(`^\$ANSIBLE_VAULT;\d+\.\d+;\w+`)
	vaultBody   = regexp.MustCompile(`^([[:xdigit:]]{2})+$`)
)

// cleanVault removes what an editor or a heredoc adds. Its errors quote nothing, since the text may be a plaintext.
func cleanVault(text string) (string, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r", "\n")
	header, body, _ := strings.Cut(strings.TrimSpace(text), "\n")
	body = strings.Join(strings.Fields(body), "")
	switch {
	case !vaultHeader.MatchString(header):
		return "", fmt.Errorf("%w: it does not start with a line such as $ANSIBLE_VAULT;1.1;AES256", ErrNotAVault)
	case !vaultBody.MatchString(body):
		return "", fmt.Errorf("%w: the lines after the first are missing, cut short or not hexadecimal", ErrNotAVault)
	}
	return strings.TrimSpace(header) + "\n" + body + "\n", nil
}
