package runner

import (
	"maps"
	"os"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
)

// secrets lists every secret that the provider knows of for a run.
func (r *Runner) secrets(spec Spec) []string {
	secrets := slices.Concat(
		inventory.Texts(r.SecretVars), inventory.Texts(spec.SecretVars), inventory.Texts(spec.WriteOnlyVars),
		slices.Collect(maps.Values(r.VaultPasswords)), slices.Collect(maps.Values(spec.VaultPasswords)),
		r.SSH.Secrets(), spec.SSH.Secrets(), spec.Secrets,
	)
	vars := append(slices.Collect(maps.Values(spec.Inventory.GroupVars)), spec.ExtraVars)
	for _, host := range spec.Inventory.Hosts {
		secrets, vars = append(secrets, host.PrivateKey, host.Password, host.BecomePassword), append(vars, host.Vars)
	}
	for _, set := range vars {
		for name, value := range set {
			if text, ok := value.(string); ok && inventory.IsCredential(name) {
				secrets = append(secrets, text)
			}
		}
	}
	for _, file := range r.AbsAll(append([]string{spec.VaultPasswordFile}, spec.PasswordFiles...)) {
		// An executable file is a program that prints the password.
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0 {
			password, _ := os.ReadFile(file) // Ansible reports a file that it cannot read.
			secrets = append(secrets, string(password))
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
