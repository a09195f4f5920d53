package runner

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
)

// maxLimitBytes is well under the 128 KB that Linux allows one argument.
const maxLimitBytes = 64 << 10

// command writes the run's generated files, and returns what makes Ansible use them.
func (j *job) command(ctx context.Context) (ansible.Command, ansible.Manifest, error) {
	spec, w := j.spec, j.session.Workspace
	command := ansible.Command{
		Options: spec.Options, SyntaxCheck: spec.Survey, User: j.ssh.User, Port: j.ssh.Port,
		Playbooks:         append([]string{j.places.Playbook}, j.AbsAll(spec.LaterPlaybooks)...),
		VaultPasswordFile: j.Abs(spec.VaultPasswordFile),
		VarFiles:          j.varFiles(),
	}
	manifest := ansible.Manifest{
		Inventory:    w.Render("inventory/declared.json", spec.Inventory.Render),
		PlaybookDirs: []string{j.places.PlaybookDir}, InventoryText: len(spec.InventoryTexts) > 0,
		SkipHosts: spec.SkipHosts, OnlyHosts: spec.OnlyHosts, NativeOutput: spec.NativeOutput, Survey: spec.Survey,
		Lenient: spec.Lenient, StopFile: w.Path("stop"),
	}
	names := map[string]string{manifest.Inventory: "the declared inventory"}
	if spec.Playbook.Path == "" {
		manifest.InlinePlaybook = w.Write("playbook/content.yml", []byte(spec.Playbook.Content))
		command.Playbooks[0], names[manifest.InlinePlaybook] = manifest.InlinePlaybook, "playbook_content"
	}

	var sources []string
	if spec.UseConfiguredInventory {
		configured, err := j.session.ConfiguredInventory(ctx)
		if err != nil {
			return command, manifest, err
		}
		sources = configured
	}
	for _, path := range j.AbsAll(spec.InventoryFiles) {
		// Ansible cannot read a source that is given with a comma in it, and the user's own path may have had none.
		if relative, err := filepath.Rel(j.places.WorkingDir, path); err == nil && strings.Contains(path, ",") {
			path = "./" + relative
		}
		sources = append(sources, path)
	}
	for i, text := range spec.InventoryTexts {
		// Without an extension, Ansible tries each format.
		path := w.Write(fmt.Sprintf("inventory/%d-text", i+1), []byte(text))
		sources, names[path] = append(sources, path), fmt.Sprintf("inventory (text %d)", i+1)
	}
	// Declared hosts come first in order. Read again at the end, their variables also beat the other sources'.
	if command.Inventories = []string{manifest.Inventory}; sources != nil {
		command.Inventories = slices.Concat(command.Inventories, sources, command.Inventories)
	}
	j.reporter.NamePlaces(j.Root, names)

	terms := ansible.LimitTerms(spec.Limit)
	if command.Limit = strings.Join(terms, ","); len(command.Limit) > maxLimitBytes {
		command.Limit = "@" + w.Write("limit", []byte(strings.Join(terms, "\n")))
	}
	passwords := j.vaultPasswords(spec)
	for i, id := range slices.Sorted(maps.Keys(passwords)) {
		command.VaultIDs = append(command.VaultIDs, id+"@"+w.Write(fmt.Sprintf("vault/%d", i), []byte(passwords[id])))
	}
	return command, manifest, w.Err()
}

// varFiles returns the files of extra variables, lowest rank first.
func (j *job) varFiles() []string {
	file := func(name string, vars inventory.Vars) []string {
		if len(vars) == 0 {
			return nil
		}
		return []string{j.session.Workspace.Render("vars/"+name+".json", vars.Render)}
	}
	list := func(names []string) []any {
		items := []any{}
		for _, name := range names {
			items = append(items, name)
		}
		return items
	}
	occasion := j.spec.Occasion
	return slices.Concat(
		file("provider", j.SecretVars), file("base", j.spec.BaseVars), j.AbsAll(j.spec.VarFiles), file("extra_vars", j.spec.ExtraVars),
		file("secret_vars", j.spec.SecretVars), file("secret_vars_wo", j.spec.WriteOnlyVars),
		file("terraform_run", inventory.Vars{"terraform_run": map[string]any{
			"event": string(occasion.Event), "added_hosts": list(occasion.Added),
			"changed_hosts": list(occasion.Changed), "removed_hosts": list(occasion.Removed),
		}}),
	)
}
