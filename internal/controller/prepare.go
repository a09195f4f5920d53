package controller

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// maxLimitBytes is well under the 128 KB that Linux allows one argument.
const maxLimitBytes = 64 << 10

// prepare writes the job's generated files, and returns what makes Ansible use them.
func (a *attempt) prepare(ctx context.Context) (ansible.Command, ansible.Manifest, error) {
	j := a.job
	w := a.programs.Workspace
	policy := a.job.Purpose.Policy()
	command := ansible.Command{
		Options: j.Options, SyntaxCheck: !policy.RunsTasks, User: j.SSH.User, Port: j.SSH.Port,
		VarFiles: a.varFiles(), VaultIDs: a.vaultIDs(), VaultPasswordFile: j.VaultPasswordFile, Limit: a.limit(),
	}
	command.Check = command.Check || policy.CheckMode
	if policy.IgnoresTags {
		command.Tags, command.SkipTags = nil, nil
	}
	manifest := ansible.Manifest{
		RunDir: w.Dir, PlaybookDirs: []string{j.PlaybookDir},
		Inventory:     a.write("inventory/declared.json", "the declared inventory", j.Inventory.Declared),
		InventoryText: len(j.Inventory.Texts) > 0, NativeOutput: j.NativeOutput, ClearTags: policy.IgnoresTags,
		SkipHosts: j.Inventory.SkipHosts, OnlyHosts: j.Inventory.OnlyHosts, PendingHandlers: j.PendingHandlers,
		OnUnreachable: j.OnUnreachable, Machines: j.Inventory.Machines, NewMachines: j.Inventory.NewMachines,
		DefaultForks: defaultForks(j.Options), Secrets: j.Secrets,
	}
	command.Playbooks, manifest.CollectionPlaybooks = a.playbookArguments()
	if j.Purpose == job.ReadOutputFiles {
		j.PlaybookContent, manifest.OutputFiles = outputFilesPlaybook(j.OutputFiles)
	}
	if len(j.Playbooks) == 0 {
		manifest.InlinePlaybook = a.write("playbook/content.yml", "playbook_content", []byte(j.PlaybookContent))
		command.Playbooks = []string{manifest.InlinePlaybook}
	}

	sources, err := a.inventorySources(ctx)
	if err != nil {
		return command, manifest, err
	}
	manifest.InventoryDir = a.inventoryDir(sources)
	// Declared hosts come first in order. Read again at the end, their variables also take precedence.
	command.Inventories = []string{manifest.Inventory}
	if len(sources) > 0 {
		command.Inventories = slices.Concat(command.Inventories, sources, command.Inventories)
	}
	return command, manifest, w.Err()
}

// write saves a generated file, which messages will call by a name that the user knows.
func (a *attempt) write(file, name string, content []byte) string {
	path := a.programs.Workspace.Write(file, content)
	a.names[path] = name
	return path
}

// inventorySources returns the sources other than the declared hosts.
func (a *attempt) inventorySources(ctx context.Context) (sources []string, err error) {
	if a.job.Inventory.UseConfigured {
		if sources, err = a.programs.ConfiguredInventory(ctx); err != nil {
			return nil, err
		}
	}
	for _, path := range a.job.Inventory.Files {
		// Ansible cannot read a source that is given with a comma in it, and the user's own path may have had none.
		if relative, err := filepath.Rel(a.job.WorkingDir, path); err == nil && strings.Contains(path, ",") {
			path = "./" + relative
		}
		sources = append(sources, path)
	}
	for i, text := range a.job.Inventory.Texts {
		// Without an extension, Ansible tries each format.
		file := fmt.Sprintf("inventory/%d-text", i+1)
		name := fmt.Sprintf("inventory (text %d)", i+1)
		sources = append(sources, a.write(file, name, []byte(text)))
	}
	return sources, nil
}

// inventoryDir returns the inventory_dir of the hosts that no file lists.
func (a *attempt) inventoryDir(sources []string) string {
	if dir := a.job.Inventory.Dir; dir != "" || len(sources) == 0 {
		return cmp.Or(dir, a.job.Root)
	}
	// Ansible's default, /etc/ansible/hosts, is no place to save anything.
	first := paths.From(a.job.WorkingDir, sources[0])
	if !paths.Exists(first) || !a.programs.Places.InProject(first) {
		return a.job.Root
	}
	return paths.DirOf(first)
}

func (a *attempt) limit() string {
	terms := job.LimitTerms(a.job.Inventory.Limit)
	if limit := strings.Join(terms, ","); len(limit) <= maxLimitBytes {
		return limit
	}
	return "@" + a.programs.Workspace.Write("limit", []byte(strings.Join(terms, "\n")))
}

func (a *attempt) varFiles() []string {
	var files []string
	for _, vars := range a.job.Vars {
		if vars.File == "" {
			vars.File = a.programs.Workspace.Write("vars/"+vars.Name+".json", vars.Values)
		}
		files = append(files, vars.File)
	}
	return files
}

func (a *attempt) vaultIDs() []string {
	var ids []string
	for i, id := range slices.Sorted(maps.Keys(a.job.VaultPasswords)) {
		file := a.programs.Workspace.Write(fmt.Sprintf("vault/%d", i), []byte(a.job.VaultPasswords[id]))
		ids = append(ids, id+"@"+file)
	}
	return ids
}
