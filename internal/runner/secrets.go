package runner

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// Secrets lists every secret that the provider knows of for a run.
func (r *Runner) Secrets(spec Spec) []secret.Value {
	forLoggingIn := slices.Concat(r.SSH.Secrets(), spec.SSH.Secrets())
	for _, host := range spec.Inventory.Hosts {
		forLoggingIn = append(forLoggingIn, host.PrivateKey)
	}
	return append(secret.Declared(forLoggingIn...), r.secretsThatAnsibleGets(spec)...)
}

// secretsThatAnsibleGets leaves out the login keys, which stay in the provider.
func (r *Runner) secretsThatAnsibleGets(spec Spec) []secret.Value {
	declared := slices.Concat(
		r.WriteOnlyValues(spec), inventory.Texts(spec.SecretVars),
		slices.Collect(maps.Values(r.VaultPasswords)), slices.Collect(maps.Values(spec.VaultPasswords)),
	)
	found := append(secret.InVariables(spec.ExtraVars), secret.InVariables(spec.Compat.DefaultVars)...)
	for _, vars := range spec.Inventory.GroupVars {
		found = append(found, secret.InVariables(vars)...)
	}
	for _, host := range spec.Inventory.Hosts {
		declared = append(declared, host.Password, host.BecomePassword)
		found = append(found, secret.InVariables(host.Vars)...)
	}
	// The arguments for --extra-vars have an inventory's forms: name=value, YAML and JSON.
	for _, text := range slices.Concat(spec.InventoryTexts, spec.Options.ExtraArgs) {
		found = append(found, secret.InInventoryText(strings.TrimPrefix(text, "--extra-vars="))...)
	}
	for name, value := range r.Environment.With(spec.Environment) {
		found = append(found, secret.InVariable(name, value)...)
	}
	for _, file := range r.PasswordFiles(spec) {
		// An executable file is a program that prints the password.
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0 {
			password, _ := os.ReadFile(file) // Ansible reports a file that it cannot read.
			declared = append(declared, string(password))
		}
	}
	return append(secret.Declared(declared...), found...)
}

// WriteOnlyValues returns the values of the variables that state does not hold.
func (r *Runner) WriteOnlyValues(spec Spec) []string {
	return append(inventory.Texts(r.SecretVars), inventory.Texts(spec.WriteOnlyVars)...)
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
