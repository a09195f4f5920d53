package send

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// playbookFiles leaves out a playbook of a collection, which has a name and no path.
func playbookFiles(j job.Job) []string {
	return slices.DeleteFunc(slices.Clone(j.Playbooks), func(path string) bool { return !filepath.IsAbs(path) })
}

// runDirs returns the working directory and those of the playbooks.
func runDirs(j job.Job) []string {
	dirs := []string{j.WorkingDir, cmp.Or(j.PlaybookDir, j.WorkingDir)}
	for _, playbook := range playbookFiles(j) {
		dirs = append(dirs, filepath.Dir(playbook))
	}
	return dirs
}

// named returns the paths that the job, its configuration and the rules name. Some may be empty, or not exist.
func (s *Selection) named(j job.Job, config configuration) []string {
	configured := func(key string) []string { return slices.DeleteFunc(config.paths(key), s.isSystemPath) }
	named := []string{config.file, j.VaultPasswordFile}
	named = append(named, inArguments(j)...)
	for _, pattern := range s.Patterns {
		named = slices.AppendSeq(named, paths.Glob(pattern))
	}
	if j.Purpose == job.Decrypt {
		return slices.Concat(named, configured("vault_password_file"), configured("vault_identity_list"))
	}

	named = slices.Concat(named, runDirs(j), playbookFiles(j), []string{j.RequirementsFile}, s.inVariables(j))
	for key := range pathSettings {
		named = append(named, configured(key)...)
	}
	for _, pattern := range s.Watch {
		for path := range paths.Glob(pattern) {
			onlyMatches := path != pattern && s.places.IsTerraformSource(paths.Resolve(path))
			if !s.isSystemPath(path) && !onlyMatches {
				named = append(named, path)
			}
		}
	}
	for _, vars := range j.Vars {
		named = append(named, vars.File)
	}
	for _, source := range slices.Concat(j.Inventory.Files, configured("inventory")) {
		dir := filepath.Dir(source)
		named = append(named, source, filepath.Join(dir, "group_vars"), filepath.Join(dir, "host_vars"))
	}
	if s.factCache != "" && !s.isSystemPath(s.factCache) && !s.places.IsScratch(s.factCache) {
		s.promised = append(s.promised, s.factCache)
		s.mounts = append(s.mounts, s.factCache)
		named = append(named, s.factCache)
	}
	return named
}

// inArguments returns the files of variables that extra_args names, as in --extra-vars=@file.
func inArguments(j job.Job) (named []string) {
	for _, arg := range j.Options.ExtraArgs {
		for _, prefix := range []string{"@", "-e@", "--extra-vars=@"} {
			if path, isFile := strings.CutPrefix(arg, prefix); isFile {
				named = append(named, paths.Abs(j.WorkingDir, path))
			}
		}
	}
	return named
}

// maxPathBytes keeps a long text that starts with a slash from being looked up as a path.
const maxPathBytes = 1000

// inVariables returns the paths inside Terraform's directory that the job's variables hold, as one that is made with
// path.module does.
func (s *Selection) inVariables(j job.Job) (named []string) {
	documents := []json.RawMessage{j.Inventory.Declared}
	for _, vars := range j.Vars {
		documents = append(documents, vars.Values)
	}
	for _, document := range documents {
		decoder := json.NewDecoder(bytes.NewReader(document))
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			text, _ := token.(string)
			inModule := strings.HasPrefix(filepath.Clean(text), ".terraform/modules/")
			if len(text) > maxPathBytes || !filepath.IsAbs(text) && !inModule {
				continue
			}
			if path := paths.From(s.places.Terraform, text); strings.HasPrefix(paths.Resolve(path), s.places.Terraform+
				"/") {
				named = append(named, path)
			}
		}
	}
	return named
}
