package runner

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
)

// Secrets lists every secret that the provider knows of for a run.
func (r *Runner) Secrets(spec Spec) []string {
	secrets := slices.Concat(
		inventory.Texts(r.SecretVars), inventory.Texts(spec.SecretVars), inventory.Texts(spec.WriteOnlyVars),
		slices.Collect(maps.Values(r.VaultPasswords)), slices.Collect(maps.Values(spec.VaultPasswords)),
		r.SSH.Secrets(), spec.SSH.Secrets(), credentials(spec.ExtraVars),
	)
	for _, vars := range spec.Inventory.GroupVars {
		secrets = append(secrets, credentials(vars)...)
	}
	for _, host := range spec.Inventory.Hosts {
		secrets = append(append(secrets, host.PrivateKey, host.Password, host.BecomePassword), credentials(host.Vars)...)
	}
	for _, text := range spec.InventoryTexts {
		var decoded map[string]any
		if json.Unmarshal([]byte(text), &decoded) == nil {
			secrets = append(secrets, credentials(decoded)...)
		}
	}
	for _, file := range r.PasswordFiles(spec) {
		// An executable file is a program that prints the password.
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0 {
			password, _ := os.ReadFile(file) // Ansible reports a file that it cannot read.
			secrets = append(secrets, string(password))
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// credentials finds, at any depth, the values of the variables that Ansible reads passwords and keys from.
func credentials(vars map[string]any) []string {
	var found []string
	for name, value := range vars {
		object, _ := value.(map[string]any)
		if inventory.IsCredential(name) {
			found = append(found, inventory.Texts(value)...)
		} else {
			found = append(found, credentials(object)...)
		}
	}
	return found
}

var passwordOptions = []string{
	"--vault-id", "--vault-password-file", "--vault-pass-file", "--become-password-file", "--become-pass-file",
	"--connection-password-file", "--conn-pass-file",
}

// PasswordFiles returns the absolute paths of vault_password_file, and of the password files that extra_args names.
func (r *Runner) PasswordFiles(spec Spec) []string {
	var files []string
	if spec.VaultPasswordFile != "" {
		files = append(files, r.Abs(spec.VaultPasswordFile))
	}
	for i, arg := range spec.Options.ExtraArgs {
		option, file, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(spec.Options.ExtraArgs) {
			file = spec.Options.ExtraArgs[i+1]
		}
		if _, afterID, hasID := strings.Cut(file, "@"); hasID && option == "--vault-id" {
			file = afterID
		}
		if file == "" || !slices.Contains(passwordOptions, option) {
			continue
		}
		if !filepath.IsAbs(file) && !strings.HasPrefix(file, "~") {
			file = filepath.Join(r.Paths(spec).WorkingDir, file)
		}
		files = append(files, r.Abs(file))
	}
	return files
}
