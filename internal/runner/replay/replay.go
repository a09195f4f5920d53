// Package replay writes what a person needs to use plain Ansible on a run's hosts, without the run's secrets.
package replay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// Variable is the environment variable that names the directory for replays.
const Variable = "TF_ANSIBLE_REPLAY"

// Run is what a replay is made from.
type Run struct {
	job.Job
	// Declared is the job's declared inventory, before it was rendered.
	Declared inventory.Inventory
	// KeyFile and BastionKeyFile are the paths of private_key_file, which a job does not hold.
	KeyFile, BastionKeyFile string
	// Secrets knows the values to leave out.
	Secrets *secret.Set
}

// replay gathers the files of one replay. Its exported fields and methods are for the scripts' templates.
type replay struct {
	Run
	// Args and RunEnv are for run.sh. SharedArgs and the job's Env are for all of Ansible's programs.
	Args, SharedArgs []string
	RunEnv           job.Env

	dir   string
	files map[string][]byte
	// leftOut holds what was left out, each with the hosts or groups that it belongs to.
	leftOut map[string][]string
}

// Write writes a run's replay into a directory, which must be new, empty, or that of an earlier replay.
func Write(dir string, run Run) error {
	r := &replay{Run: run, dir: dir, files: map[string][]byte{}, leftOut: map[string][]string{}}
	r.Program = cmp.Or(r.Program, "ansible-playbook")
	inventories, inventoryErr := r.addInventories()
	varFiles, varsErr := r.addVars()
	if err := errors.Join(inventoryErr, varsErr); err != nil {
		return err
	}
	if len(r.Playbooks) == 0 {
		r.add("playbook.yml", r.textWithoutSecrets("playbook_content", r.PlaybookContent))
	}
	r.addKnownHosts()
	r.noteCredentials()
	r.SSH.ProxyCommand = slices.Clone(r.SSH.ProxyCommand)
	for i, word := range r.SSH.ProxyCommand {
		r.SSH.ProxyCommand[i] = r.textWithoutSecrets("ssh.proxy_command", word)
	}

	command := ansible.Command{
		Options: r.Options, Playbooks: r.Playbooks, Inventories: inventories, VarFiles: varFiles,
		VaultPasswordFile: r.VaultPasswordFile, Limit: r.addLimit(), User: r.SSH.User, Port: r.SSH.Port,
	}
	command.ExtraArgs = nil
	for _, arg := range r.Options.ExtraArgs {
		command.ExtraArgs = append(command.ExtraArgs, r.textWithoutSecrets("extra_args", arg))
	}
	r.Args, r.RunEnv = command.Args(), r.tagsEnv().With(command.Env())
	shared := ansible.Command{
		Options: job.Options{Become: r.Options.Become}, Inventories: inventories, VarFiles: varFiles,
		VaultPasswordFile: r.VaultPasswordFile, Port: r.SSH.Port,
	}
	r.SharedArgs = shared.Args()
	r.Env = r.defaultEnv().With(r.envWithoutSecrets(), shared.Env(), r.loginEnv())
	return r.save()
}

// add keeps a file to be written, and returns its path.
func (r *replay) add(name, content string) string {
	r.files[name] = []byte(content)
	return r.path(name)
}

// addInventories returns the sources that follow inventory.json and the configured ones.
func (r *replay) addInventories() ([]string, error) {
	exported, err := r.inventoryWithoutSecrets().Export()
	declared := r.add("inventory.json", indented(exported))
	sources := slices.Clone(r.Inventory.Files)
	for i, text := range r.Inventory.Texts {
		// Without an extension, Ansible tries each format.
		name := fmt.Sprintf("inventory-text-%d", i+1)
		sources = append(sources, r.add(name, r.textWithoutSecrets("the inventory's text", text)))
	}
	if len(sources) > 0 || r.Inventory.UseConfigured {
		// Declared hosts come first in order. Read again at the end, their variables also take precedence.
		sources = append(sources, declared)
	}
	return sources, err
}

// addVars returns the files of extra variables.
func (r *replay) addVars() ([]string, error) {
	var files []string
	for _, source := range r.Vars {
		if source.File != "" {
			files = append(files, source.File)
			continue
		}
		values, err := r.extraVarsWithoutSecrets(source)
		if err != nil {
			return nil, err
		}
		if len(values) > 0 {
			encoded, _ := json.Marshal(values) // They were JSON a moment ago.
			files = append(files, r.add(source.Name+".json", indented(encoded)))
		}
	}
	return files, nil
}

// addLimit returns the value of --limit that selects the hosts that the run was for.
func (r *replay) addLimit() string {
	terms, only := job.LimitTerms(r.Inventory.Limit), r.Inventory.OnlyHosts
	switch {
	case len(terms) == 0 && len(only) > 0:
		terms = append([]string{"localhost"}, only...)
	case len(terms) == 0 && len(r.Inventory.SkipHosts) > 0:
		terms = []string{"localhost", "all"}
	case len(terms) == 0:
		return ""
	case len(only) > 0:
		var names []string
		for _, name := range only {
			names = append(names, regexp.QuoteMeta(name))
		}
		terms = append(terms, "&~(localhost|"+strings.Join(names, "|")+")$")
	}
	skip := slices.Clone(r.Inventory.SkipHosts)
	// A pattern also matches the group of the same name, whose other hosts a teardown must not reach.
	if slices.ContainsFunc(r.Declared.Groups, func(g inventory.Group) bool { return slices.Contains(only, g.Name) }) {
		skip = slices.DeleteFunc(r.Declared.HostNames(), func(name string) bool { return slices.Contains(only, name) })
	}
	for _, name := range skip {
		terms = append(terms, "!"+name)
	}
	// Without a comma, Ansible would split the path at its spaces.
	return "@" + r.add("limit", strings.Join(terms, "\n")) + ","
}

// defaultEnv holds the settings that make plain Ansible behave as it does in the provider's own runs.
func (r *replay) defaultEnv() job.Env {
	env := job.Env{
		"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
		"ANSIBLE_SSH_EXECUTABLE":                   r.path("ssh/ssh"),
		"ANSIBLE_SCP_EXECUTABLE":                   r.path("ssh/scp"),
		"ANSIBLE_SFTP_EXECUTABLE":                  r.path("ssh/sftp"),
	}
	if len(r.Declared.GroupVars) > 0 {
		// By default, group_vars/ files take precedence over an inventory's group variables, and ours are among those.
		env["ANSIBLE_PRECEDENCE"] = "all_plugins_inventory,all_plugins_play,all_inventory," +
			"groups_plugins_inventory,groups_plugins_play,groups_inventory"
	}
	return env
}

// loginEnv holds the options that not all of Ansible's programs take as arguments.
func (r *replay) loginEnv() job.Env {
	env := job.Env{
		"ANSIBLE_REMOTE_USER": r.SSH.User, "ANSIBLE_PRIVATE_KEY_FILE": r.KeyFile,
		"ANSIBLE_BECOME_USER": r.Options.BecomeUser, "ANSIBLE_BECOME_METHOD": r.Options.BecomeMethod,
	}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	return env
}

// tagsEnv replaces the configured tags, to which the options would only add.
func (r *replay) tagsEnv() job.Env {
	env := job.Env{}
	for name, tags := range map[string][]string{
		"ANSIBLE_RUN_TAGS": r.Options.Tags, "ANSIBLE_SKIP_TAGS": r.Options.SkipTags,
	} {
		if len(tags) > 0 {
			env[name] = strings.Join(tags, ",")
		}
	}
	return env
}

// LeftOut lists what the script says is missing.
func (r *replay) LeftOut() []string {
	var lines []string
	for _, what := range slices.Sorted(maps.Keys(r.leftOut)) {
		lines = append(lines, strings.Replace(what, ownersMark, report.List(r.leftOut[what], 4), 1))
	}
	return lines
}
