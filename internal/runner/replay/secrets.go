package replay

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

const (
	// placeholder stands for a secret in a text. Unlike a row of asterisks, it is a plain word in YAML.
	placeholder = "LEFT_OUT"
	// ownersMark stands for the hosts or groups in a description of what was left out.
	ownersMark = "\x00"
)

// publicSources are the job's sources of extra variables that are not secret as a whole.
// "defaults" holds the extra_vars of the action ansible_playbook_run.
var publicSources = []string{"extra_vars", "defaults", "ansible_limit", "terraform_run"}

func (r *replay) leaveOut(what string, owners ...string) {
	r.leftOut[what] = append(r.leftOut[what], owners...)
}

func (r *replay) leaveOutVariable(name, of string, owners ...string) {
	name = r.Secrets.Mask(name)
	r.leaveOut("the variable "+name+" of "+of+"; to set it, add -e "+name+"=VALUE or -e @FILE", owners...)
}

func (r *replay) isSecret(name string, value any) bool {
	encoded, err := json.Marshal(map[string]any{name: value})
	return err != nil || inventory.IsCredential(name) || r.Secrets.Holds(string(encoded)) ||
		slices.ContainsFunc(inventory.Texts(value), r.Secrets.Holds)
}

func (r *replay) inventoryWithoutSecrets() inventory.Inventory {
	without := func(vars inventory.Vars, kind, owner string) inventory.Vars {
		kept := inventory.Vars{}
		for name, value := range vars {
			if r.isSecret(name, value) {
				r.leaveOutVariable(name, kind+ownersMark, owner)
			} else {
				kept[name] = value
			}
		}
		return kept
	}
	inv := inventory.Inventory{Groups: r.Declared.Groups, GroupVars: map[string]inventory.Vars{}}
	for _, host := range r.Declared.Hosts {
		host.Vars = without(host.Vars, "", host.Name)
		inv.Hosts = append(inv.Hosts, host) // Export leaves out the credentials among its fields.
	}
	for _, group := range slices.Sorted(maps.Keys(r.Declared.GroupVars)) {
		inv.GroupVars[group] = without(r.Declared.GroupVars[group], "the group ", group)
	}
	return inv
}

func (r *replay) extraVarsWithoutSecrets(source job.Vars) (map[string]any, error) {
	var values map[string]any
	decoder := json.NewDecoder(strings.NewReader(string(source.Values)))
	decoder.UseNumber()
	err := decoder.Decode(&values)
	maps.DeleteFunc(values, func(name string, value any) bool {
		isSecret := !slices.Contains(publicSources, source.Name) || r.isSecret(name, value)
		if isSecret {
			r.leaveOutVariable(name, strings.Replace(source.Name, "provider", "the provider's secret_vars", 1))
		}
		return isSecret
	})
	return values, err
}

func (r *replay) textWithoutSecrets(where, text string) string {
	if !r.Secrets.Holds(text) {
		return text
	}
	r.leaveOut("secrets in " + where + ", which read " + placeholder)
	return strings.ReplaceAll(r.Secrets.Mask(text), secret.Masked, placeholder)
}

var shellName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (r *replay) envWithoutSecrets() job.Env {
	kept := job.Env{}
	for name, value := range r.Env {
		hasSecretName := secret.IsName(name) || strings.HasSuffix(strings.ToUpper(name), "_KEY")
		if hasSecretName || r.Secrets.Holds(value) || !shellName.MatchString(name) {
			r.leaveOut("the environment variable " + name + "; set it in your own environment")
		} else {
			kept[name] = value
		}
	}
	return kept
}

// noteCredentials names the credentials that are not variables.
func (r *replay) noteCredentials() {
	const giveKey = "; add the key to your SSH agent, or add --private-key FILE"
	if r.SSH.Key.Public != "" && r.KeyFile == "" {
		r.leaveOut("ssh.private_key" + giveKey)
	}
	if key := r.SSH.Bastion.Key.Public; key != "" && key != r.SSH.Key.Public && r.BastionKeyFile == "" {
		r.leaveOut("ssh.bastion.private_key; add the key to your SSH agent")
	}
	if r.SSH.Password != "" {
		r.leaveOut("ssh.password; add --ask-pass")
	}
	for _, host := range r.Declared.Hosts {
		for what, value := range map[string]string{
			"private_key of " + ownersMark + giveKey:                       host.PrivateKey,
			"password of " + ownersMark + "; add --ask-pass":               host.Password,
			"become_password of " + ownersMark + "; add --ask-become-pass": host.BecomePassword,
		} {
			if value != "" {
				r.leaveOut(what, host.Name)
			}
		}
	}
	for id := range r.VaultPasswords {
		r.leaveOut("the vault password " + id + "; add --vault-id " + id + "@prompt")
	}
}
